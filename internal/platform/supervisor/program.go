package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"acklab/internal/platform/proc"
)

// StartError is a command that does not exist or cannot be run.
type StartError struct {
	Program string
	Reason  string // in plain words, with the next step
}

func (e *StartError) Error() string {
	return fmt.Sprintf("Cannot start %q: %s.", e.Program, e.Reason)
}

// findProgram looks as a shell in dir would: on the PATH for a bare name, and otherwise from dir.
func findProgram(name, dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", &StartError{name, fmt.Sprintf("there is no folder %q to run it in", dir)}
	}
	local := name
	if !filepath.IsAbs(name) {
		local = filepath.Join(dir, name)
	}
	bare := filepath.Base(name) == name
	sought := local
	if bare {
		sought = name
	}
	if found, err := exec.LookPath(sought); err == nil {
		return found, nil
	}
	return "", &StartError{name, whyNotFound(name, local, bare)}
}

const nameInterpreter = "put its interpreter first, such as python3, node or sh"

func whyNotFound(name, local string, bare bool) string {
	info, err := os.Stat(local)
	switch {
	case err == nil && info.IsDir():
		return "it is a folder; name the program to run"
	case err == nil && bare:
		return fmt.Sprintf("it is not on the PATH; for the file in this folder write .%c%s, or %s",
			filepath.Separator, name, nameInterpreter)
	case err == nil && runtime.GOOS == "windows":
		return "Windows does not run this kind of file; " + nameInterpreter
	case err == nil:
		return "it lacks the execute bit; set that with chmod +x, or " + nameInterpreter
	case errors.Is(err, fs.ErrPermission):
		return "you may not open the folder that holds it"
	case looksLikeAssignment(name):
		return "that sets a variable, which only a shell does; set it before you run lab"
	case strings.ContainsAny(name, " \t"):
		return "no program has that name; if it is a whole command line, take away the quotes around it"
	case bare:
		return "it is not on the PATH; check the spelling, or install it"
	default:
		return fmt.Sprintf("there is no file %q", local)
	}
}

func looksLikeAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && !strings.ContainsAny(name, ` /\`)
}

// refusal is the system's answer when it would not run a program that exists.
type refusal struct{ errno syscall.Errno }

func (r refusal) Error() string { return r.errno.Error() }

func (r refusal) explain(name, program string) error {
	start, _ := proc.ReadAtMost(program, 256) // An unreadable file is no script.
	firstLine, _, _ := strings.Cut(string(start), "\n")
	interpreter, isScript := strings.CutPrefix(firstLine, "#!")
	switch {
	case isScript && strings.HasSuffix(interpreter, "\r"):
		return &StartError{name, "its lines end as on Windows, which spoils the #! line; save it with LF line endings"}
	case isScript && errors.Is(r.errno, fs.ErrNotExist):
		return &StartError{name, fmt.Sprintf("its #! line names %q, which does not exist", strings.TrimSpace(interpreter))}
	case r.errno == syscall.ENOEXEC:
		return &StartError{name, "it is no program for this machine, and has no #! line; " + nameInterpreter}
	default:
		return &StartError{name, strings.TrimRight(r.Error(), ". ")}
	}
}
