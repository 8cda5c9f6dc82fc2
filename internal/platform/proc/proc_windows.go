package proc

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/sys/windows"
)

// ErrConnectionRefused is a dial's error when nothing listens on the port.
const ErrConnectionRefused = windows.WSAECONNREFUSED

// Isolate gives cmd its own process group, so that a terminal's Ctrl-C reaches only us.
func Isolate(cmd *exec.Cmd) {
	attributes(cmd).CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP
}

// Detach lets cmd survive its parent and its terminal. It also isolates it.
func Detach(cmd *exec.Cmd) {
	Isolate(cmd)
	// A hidden console rather than none, or each of its own children would open a window.
	attributes(cmd).CreationFlags |= windows.CREATE_NO_WINDOW
}

// KillTree kills an isolated child and its descendants.
// A child that has already ended is no error.
func KillTree(p *os.Process) error {
	var failure error
	// While the handle is held, the number cannot pass to another process.
	err := p.WithHandle(func(handle uintptr) {
		if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run() == nil {
			return
		}
		if state, _ := windows.WaitForSingleObject(windows.Handle(handle), 0); state != windows.WAIT_OBJECT_0 {
			failure = killOne(p)
		}
	})
	if errors.Is(err, os.ErrNoHandle) {
		return killOne(p)
	}
	return failure // Any other err means that the child was already waited for.
}

// FreeBytes is how much more this user can write to the disk that holds dir.
func FreeBytes(dir string) (uint64, error) {
	var free uint64
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	if err != nil {
		return 0, &os.PathError{Op: "GetDiskFreeSpaceEx", Path: dir, Err: err}
	}
	return free, nil
}

// PlainPath spells an existing path so that it survives a child's command line.
// java.exe reads its arguments in the ANSI code page, which lacks most letters;
// the short (8.3) name, where the disk keeps one, avoids them.
func PlainPath(path string) string {
	if !strings.ContainsFunc(path, func(r rune) bool { return r > unicode.MaxASCII }) {
		return path
	}
	long, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return path
	}
	short := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetShortPathName(long, &short[0], uint32(len(short))); err != nil {
		return path
	}
	return windows.UTF16ToString(short)
}

// Become runs another program in this one's place, and ends with its exit code. It returns only an error.
// Ctrl-C reaches both through the console.
func Become(program string, args []string) error {
	cmd := exec.Command(program, args...)
	cmd.Args[0], cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Args[0], os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	if cmd.ProcessState != nil {
		os.Exit(cmd.ProcessState.ExitCode())
	}
	return err
}

func mayBeBusy(err error) bool {
	return errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}
