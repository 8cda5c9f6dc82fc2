//go:build unix

package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// ErrConnectionRefused is a dial's error when nothing listens on the port.
const ErrConnectionRefused = unix.ECONNREFUSED

// Isolate gives cmd its own process group, so that a terminal's Ctrl-C reaches only us.
func Isolate(cmd *exec.Cmd) {
	attr := attributes(cmd)
	attr.Setpgid = !attr.Setsid // A session leader has its own group, and may not ask for another.
}

// Detach lets cmd survive its parent and its terminal. It also isolates it.
func Detach(cmd *exec.Cmd) {
	attr := attributes(cmd)
	attr.Setsid, attr.Setpgid = true, false
}

// KillTree kills an isolated child, and the descendants that stayed in its group.
// A child that has already ended is no error.
func KillTree(p *os.Process) error {
	if errors.Is(p.Signal(unix.Signal(0)), os.ErrProcessDone) {
		return nil // It was waited for, so its number may be someone else's by now.
	}
	if unix.Kill(-p.Pid, unix.SIGKILL) == nil {
		return nil
	}
	return killOne(p)
}

// FreeBytes is how much more this user can write to the disk that holds dir.
func FreeBytes(dir string) (uint64, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return 0, &os.PathError{Op: "statfs", Path: dir, Err: err}
	}
	return uint64(disk.Bavail) * uint64(disk.Bsize), nil //nolint:unconvert // The types vary by platform.
}

// PlainPath spells an existing path so that it survives a child's command line.
// Only Windows needs another spelling.
func PlainPath(path string) string { return path }

// Become replaces this process with another program. It returns only an error.
func Become(program string, args []string) error {
	return syscall.Exec(program, append([]string{os.Args[0]}, args...), os.Environ())
}

func mayBeBusy(error) bool { return false }
