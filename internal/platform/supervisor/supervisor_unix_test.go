//go:build unix

package supervisor

import (
	"bufio"
	"io"
	"os"
	"os/exec"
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

// Each link is a shell in a session of its own, which reacts when its child dies or its pipe closes.
func TestNoShellInALongChainSeesAnotherDie(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	const link = `#!/bin/sh
trap 'echo hung up' HUP CONT
if [ $1 = 0 ]; then echo ready >&2; sleep 60; else setsid ./link $(($1 - 1)) | { read -r line; ` +
		`echo "pipe closed" >&2; }; fi
echo "child died" >&2
`
	must(t, os.WriteFile(filepath.Join(dir, "link"), []byte(link), 0o700))
	output, input, err := os.Pipe()
	must(t, err)
	defer output.Close()
	tree := start(t, Command{Args: []string{"./link", "40"}, Dir: dir, Output: input})
	must(t, input.Close())
	lines := bufio.NewReader(output)
	if first, err := lines.ReadString('\n'); first != "ready\n" {
		t.Fatal(first, err)
	}
	tree.Kill()
	if rest, _ := io.ReadAll(lines); len(rest) > 0 {
		t.Errorf("after the kill: %.200s", rest)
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
