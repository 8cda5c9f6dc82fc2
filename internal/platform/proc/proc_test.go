package proc

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	switch os.Getenv("PROC_TEST_ROLE") {
	case "child":
		grandchild := playing("grandchild")
		grandchild.Stdout = os.Stdout
		_ = grandchild.Run()
	case "grandchild":
		fmt.Println("running")
		time.Sleep(time.Minute)
		fmt.Println("survived")
	default:
		os.Exit(m.Run())
	}
}

func playing(role string) *exec.Cmd {
	self, _ := os.Executable()
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), "PROC_TEST_ROLE="+role)
	return cmd
}

func TestKillTreeReachesAGrandchild(t *testing.T) {
	for name, prepare := range map[string]func(*exec.Cmd){
		"isolated": Isolate,
		"detached": Detach,
		"both":     func(cmd *exec.Cmd) { Detach(cmd); Isolate(cmd) },
	} {
		t.Run(name, func(t *testing.T) {
			child := playing("child")
			prepare(child)
			pipe, err := child.StdoutPipe()
			if err == nil {
				err = child.Start()
			}
			if err != nil {
				t.Fatal(err)
			}
			output := bufio.NewReader(pipe)
			if _, err := output.ReadString('\n'); err != nil {
				t.Error(err)
			}
			if err := KillTree(child.Process); err != nil {
				t.Error(err)
			}
			// The pipe ends only when both are gone.
			if rest, _ := io.ReadAll(output); len(rest) > 0 {
				t.Errorf("the grandchild %s", rest)
			}
			_ = child.Wait()
			if err := KillTree(child.Process); err != nil {
				t.Errorf("after it ended: %v", err)
			}
		})
	}
}

func TestFreeBytes(t *testing.T) {
	dir := t.TempDir()
	if free, err := FreeBytes(dir); free == 0 || err != nil {
		t.Errorf("got %d, %v", free, err)
	}
	if _, err := FreeBytes(filepath.Join(dir, "absent")); err == nil {
		t.Error("no error for a missing folder")
	}
}

func TestPlainPathNamesTheSameFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "łódź café")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	want, _ := os.Stat(dir)
	if got, err := os.Stat(PlainPath(dir)); err != nil || !os.SameFile(got, want) {
		t.Errorf("%s: %v", PlainPath(dir), err)
	}
}
