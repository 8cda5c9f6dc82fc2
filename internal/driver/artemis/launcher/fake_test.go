package launcher

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// TestMain lets a copy of the test binary stand in for java or mvn, on any platform.
func TestMain(m *testing.M) {
	switch strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") {
	case "java":
		os.Exit(fakeJava())
	case "mvn":
		os.Exit(fakeMaven())
	}
	os.Exit(m.Run())
}

func fakeJava() int {
	if slices.Contains(os.Args, "-version") {
		fmt.Fprintln(os.Stderr, os.Getenv("FAKE_JAVA_VERSION"))
		return 0
	}
	fmt.Print(os.Getenv("FAKE_JAVA_STDOUT"))
	fmt.Fprint(os.Stderr, os.Getenv("FAKE_JAVA_STDERR"))
	switch os.Getenv("FAKE_JAVA_THEN") {
	case "fail":
		return 1
	case "hang":
		_, _ = io.Copy(io.Discard, os.Stdin)
	default:
		_, _ = os.Stdin.Read(make([]byte, 1))
	}
	return 0
}

func fakeMaven() int {
	archive, err := os.ReadFile(os.Getenv("FAKE_MAVEN_ARCHIVE"))
	if err != nil || os.WriteFile(archiveName, archive, 0o644) != nil {
		fmt.Println("[ERROR] No such artifact")
		return 1
	}
	return 0
}

// fakeTool puts the stand-in for name in a new folder called bin, which it returns.
func fakeTool(t *testing.T, name string) string {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	binary, err := os.ReadFile(self)
	must(t, err)
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	bin := filepath.Join(t.TempDir(), "bin")
	must(t, os.Mkdir(bin, 0o755))
	must(t, os.WriteFile(filepath.Join(bin, name), binary, 0o755))
	return bin
}
