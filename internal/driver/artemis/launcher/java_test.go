package launcher

import (
	"path/filepath"
	"testing"

	"acklab/internal/platform/jvm"
)

func TestFindJava(t *testing.T) {
	inHome, onPath, empty := fakeTool(t, "java"), fakeTool(t, "java"), t.TempDir()
	for _, c := range []struct{ name, home, path, version, wantIn, wantError string }{
		{"JAVA_HOME comes first", filepath.Dir(inHome), onPath, `java version "21"`, inHome, ""},
		{"a stale JAVA_HOME is passed over", empty, onPath, `java version "17"`, onPath, ""},
		{"none", "", empty, "", "", "none was found"},
		{"old", "", onPath, `java version "11.0.2"`, "", "is Java 11"},
		{"a stub", "", onPath, "Unable to locate a Java Runtime.", "", "does not run"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("JAVA_HOME", c.home)
			t.Setenv("PATH", c.path)
			t.Setenv("FAKE_JAVA_VERSION", c.version)
			java, err := jvm.Find(t.Context())
			if c.wantError != "" {
				wantError(t, err, c.wantError, "Java 17 or later", "Install")
			} else if err != nil || filepath.Dir(java.Path) != c.wantIn {
				t.Errorf("got %v, %v", java, err)
			}
		})
	}
}
