package supervisor

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"acklab/internal/platform/proc"
)

// The tests in this file run under Wine too.
func TestMain(m *testing.M) {
	KeepIfAsked()
	if len(os.Args) > 2 && os.Args[1] == "play" {
		play(os.Args[2])
	}
	os.Exit(m.Run())
}

func playing(role string) []string {
	self, _ := os.Executable()
	return []string{self, "play", role}
}

func spawn(role string) *exec.Cmd {
	args := playing(role)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout = os.Stdout
	proc.Detach(cmd)
	if err := cmd.Start(); err != nil {
		panic(err)
	}
	return cmd
}

func play(role string) {
	switch role {
	case "echo":
		input, _ := io.ReadAll(os.Stdin)
		dir, _ := os.Getwd()
		fmt.Printf("%q %q %s %s\n", os.Args[3:], input, os.Getenv("GREETING"), dir)
		fmt.Fprint(os.Stderr, strings.Repeat("x", 1<<20))
		os.Exit(7)
	case "lab":
		tree, err := Start(Command{Args: playing("family")})
		if err != nil {
			panic(err)
		}
		<-tree.Done()
	case "family":
		_ = spawn("deserter").Wait()
		spawn("parent")
		_, _ = io.Copy(io.Discard, checkIn())
	case "deserter":
		spawn("leaf")
	case "parent":
		line := checkIn()
		_ = spawn("leaf").Wait()
		fmt.Fprintln(line, "my child died")
	case "leaf":
		line := checkIn()
		_, _ = io.Copy(io.Discard, line)
	}
	os.Exit(0)
}

// checkIn opens a connection that lasts as long as the process. The test's end closes it, which ends any survivor.
func checkIn() net.Conn {
	line, err := net.Dial("tcp", os.Getenv("ROLL_CALL"))
	if err != nil {
		panic(err)
	}
	fmt.Fprintln(line, os.Args[2])
	return line
}

// family is a process, its child and grandchild, and an orphan, each in a session of its own.
type family struct {
	t        *testing.T
	listener *net.TCPListener
	lines    []net.Conn
	head     net.Conn
}

func expectFamily(t *testing.T) *family {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	t.Setenv("ROLL_CALL", listener.Addr().String())
	return &family{t: t, listener: listener}
}

func (f *family) gather() {
	must(f.t, f.listener.SetDeadline(time.Now().Add(time.Minute)))
	for range 4 {
		line, err := f.listener.Accept()
		must(f.t, err)
		f.t.Cleanup(func() { _ = line.Close() })
		role, err := bufio.NewReader(line).ReadString('\n')
		must(f.t, err)
		if role == "family\n" {
			f.head = line
		} else {
			f.lines = append(f.lines, line)
		}
	}
}

func (f *family) isGone() {
	f.t.Helper()
	for _, line := range append(f.lines, f.head) {
		_ = line.SetReadDeadline(time.Now().Add(20 * time.Second))
		lastWords, err := io.ReadAll(line)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			f.t.Fatal("a process survived")
		}
		if len(lastWords) > 0 {
			f.t.Errorf("a process had time to say %q", lastWords)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, c Command) *Tree {
	t.Helper()
	tree, err := Start(c)
	must(t, err)
	t.Cleanup(tree.Kill)
	return tree
}

func TestACommandGetsItsSettingsAndAllItsOutputIsKept(t *testing.T) {
	t.Setenv("GREETING", "overridden")
	var output bytes.Buffer
	dir, err := os.Getwd()
	must(t, err)
	dir = filepath.Dir(dir)
	tree := start(t, Command{
		Args: append(playing("echo"), "two words", "", `$"x"`), Dir: "..", Env: []string{"GREETING=hello"}, Output: &output,
	})
	<-tree.Done()
	first, rest, _ := strings.Cut(output.String(), "\n")
	if want := `["two words" "" "$\"x\""] "" hello ` + dir; first != want || len(rest) != 1<<20 || tree.ExitCode() != 7 {
		t.Errorf("got %s, %d more bytes and code %d; want %s", first, len(rest), tree.ExitCode(), want)
	}
}

func TestKillEndsTheWholeTreeAtOnce(t *testing.T) {
	f := expectFamily(t)
	tree := start(t, Command{Args: playing("family"), Output: io.Discard})
	f.gather()
	if code := tree.ExitCode(); code != -1 {
		t.Errorf("code %d while it runs", code)
	}
	go tree.Kill()
	tree.Kill()
	if code := tree.ExitCode(); code != 137 {
		t.Errorf("code %d", code)
	}
	f.isGone()
}

func TestLeftoversGoWhenTheCommandEnds(t *testing.T) {
	f := expectFamily(t)
	tree := start(t, Command{Args: playing("family"), Output: io.Discard})
	f.gather()
	must(t, f.head.Close())
	<-tree.Done()
	if code := tree.ExitCode(); code != 0 {
		t.Errorf("code %d", code)
	}
	f.isGone()
}

func TestNothingOutlivesAKilledCaller(t *testing.T) {
	f := expectFamily(t)
	lab := spawn("lab")
	f.gather()
	must(t, lab.Process.Kill())
	_ = lab.Wait()
	f.isGone()
}

func TestAMissingProgramIsExplained(t *testing.T) {
	for program, want := range map[string]string{
		"":                  "is empty",
		"no-such-program":   "not on the PATH",
		"./no-such-program": "there is no file",
		"python3 worker.py": "take away the quotes",
		"DEBUG=1":           "sets a variable",
		"..":                "is a folder",
	} {
		refuses(t, Command{Args: []string{program}}, want)
	}
	refuses(t, Command{Args: playing("echo"), Dir: "no-such-folder"}, "there is no folder")
}

func refuses(t *testing.T, c Command, want string) {
	t.Helper()
	_, err := Start(c)
	if _, ok := errors.AsType[*StartError](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("%q: got %v, want %q", c.Args, err, want)
	}
}
