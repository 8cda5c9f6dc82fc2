package supervisor

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownProgram holds even after a rebuild has replaced our file.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

// prepareToKeep makes orphans ours, whatever session or group they move to.
func prepareToKeep(child *syscall.SysProcAttr) error {
	runtime.LockOSThread() // Pdeathsig follows the thread that forks.
	child.Pdeathsig = syscall.SIGKILL
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

func processes() (all []process) {
	entries, _ := os.ReadDir("/proc") // We were started from it.
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue // It has just ended.
		}
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		var state string
		var parent int
		if _, err := fmt.Sscan(string(afterName), &state, &parent); err == nil {
			all = append(all, process{pid: pid, parent: parent, running: state == "R" || state == "S"})
		}
	}
	return all
}
