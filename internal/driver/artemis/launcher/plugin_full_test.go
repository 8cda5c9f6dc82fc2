//go:build full

package launcher

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rebuild plugin/LabPlugin.class from its source")

func TestPluginClassMatchesItsSource(t *testing.T) {
	out := t.TempDir()
	jdk(t, "javac", "--release", "17", "-proc:none", "-encoding", "UTF-8", "-d", out,
		"-classpath", filepath.Join(installed(t).Dir, "lib", "*"), filepath.Join("plugin", "LabPlugin.java"))
	built, err := filepath.Glob(filepath.Join(out, "acklab", "*"))
	must(t, err)
	if len(built) != 1 {
		t.Fatalf("lab embeds one class, but the source makes %q", built)
	}
	class, err := os.ReadFile(built[0])
	must(t, err)
	committed := filepath.Join("plugin", "LabPlugin.class")
	if *update {
		must(t, os.WriteFile(committed, class, 0o644))
		return
	}
	if slices.Equal(class, pluginClass) {
		return
	}
	// Another JDK numbers its lambdas and constants differently, so compare the instructions.
	if diff := cmp.Diff(disassemble(t, committed), disassemble(t, built[0])); diff != "" {
		t.Errorf("The embedded class is stale. Run: go generate ./internal/driver/artemis/launcher\n%s", diff)
	}
}

var (
	// With -v, javap shows the constants that string concatenation uses.
	wantedLines = regexp.MustCompile(`(?m)^(?:  (?:public|private) .*| +\d+: [a-z].*| +#\d+ = String .*)`)
	numbering   = regexp.MustCompile(`[#$]\d+| +`)
)

func disassemble(t *testing.T, class string) []string {
	t.Helper()
	var code, constants []string
	for _, line := range wantedLines.FindAllString(jdk(t, "javap", "-p", "-v", class), -1) {
		line = numbering.ReplaceAllString(line, "")
		if line[0] == '=' {
			constants = append(constants, line)
		} else {
			code = append(code, line)
		}
	}
	slices.Sort(constants)
	return append(code, constants...)
}

func jdk(t *testing.T, tool string, args ...string) string {
	t.Helper()
	args = append([]string{"-J-XX:TieredStopAtLevel=1"}, args...) // It ends before the optimising compiler pays.
	output, err := exec.CommandContext(t.Context(), tool, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s (from a JDK 17 or later, on PATH): %v\n%s", tool, err, output)
	}
	return string(output)
}
