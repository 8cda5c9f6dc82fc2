//go:build unix

package supervisor

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestNothingOutlivesTheCallersKilledGroup(t *testing.T) {
	f := expectFamily(t)
	lab := spawn("lab")
	f.gather()
	must(t, syscall.Kill(-lab.Process.Pid, syscall.SIGKILL))
	_ = lab.Wait()
	f.isGone()
}

func TestAScriptIsFoundFromDirAndMayKillItsOwnGroup(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "run"), []byte("#!/bin/sh\necho ran\nkill 0\n"), 0o700))
	var output strings.Builder
	tree := start(t, Command{Args: []string{"./run"}, Dir: dir, Output: &output})
	<-tree.Done()
	if output.String() != "ran\n" || tree.ExitCode() != 128+int(syscall.SIGTERM) {
		t.Errorf("got %q and code %d", output.String(), tree.ExitCode())
	}
}

func TestAFileThatCannotRunIsExplained(t *testing.T) {
	for _, c := range []struct {
		program, content string
		mode             os.FileMode
		want             string
	}{
		{"./run", "#!/bin/sh\n", 0o600, "execute bit"},
		{"run", "#!/bin/sh\n", 0o700, "write ./run"},
		{"./run", "print(1)\n", 0o700, "no #! line"},
		{"./run", "#!/no/such/python\n", 0o700, `"/no/such/python", which does not exist`},
		{"./run", "#!/bin/sh\r\n", 0o700, "LF line endings"},
	} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "run"), []byte(c.content), c.mode))
		refuses(t, Command{Args: []string{c.program}, Dir: dir}, c.want)
	}
}
