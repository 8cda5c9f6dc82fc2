package supervisor

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// macOS gives every orphan to launchd. Ours are known by our session or, if they left it, by a mark in their
// environment.
var mark = fmt.Sprintf("ACKLAB_TREE_%d_%d", os.Getpid(), time.Now().UnixNano())

const (
	launchd = 1
	stopped = 4 // SSTOP in sys/proc.h
	zombie  = 5 // SZOMB
)

func ownProgram() (string, error) { return os.Executable() }

func prepareToKeep(*syscall.SysProcAttr) error { return os.Setenv(mark, "1") }

func processes() (all []process) {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, entry := range table {
		state := entry.Proc.P_stat
		p := process{pid: int(entry.Proc.P_pid), parent: int(entry.Eproc.Ppid), running: state != stopped && state != zombie}
		if p.parent == launchd && isOurOrphan(p.pid) {
			p.parent = os.Getpid()
		}
		all = append(all, p)
	}
	return all
}

func isOurOrphan(pid int) bool {
	if pid == os.Getpid() {
		return false
	}
	if session, err := unix.Getsid(pid); err == nil && session == os.Getpid() {
		return true
	}
	environment, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(environment, []byte(mark+"="))
}
