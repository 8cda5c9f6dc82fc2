//go:build unix

package supervisor

import (
	"os"
	"slices"
	"syscall"
	"time"
)

type process struct {
	pid, parent int
	running     bool // neither stopped nor dead
}

// killDescendants stops them all before it kills any, so that none sees another die and acts on it.
func killDescendants() {
	for doomed := freeze(); len(doomed) > 0; doomed = descendants() {
		// Children first: the system wakes a stopped group whose parent dies.
		for _, p := range slices.Backward(doomed) {
			_ = syscall.Kill(p.pid, syscall.SIGKILL)
		}
		time.Sleep(time.Millisecond)
	}
}

// freeze repeats until two searches agree, since a process may fork or be orphaned during one.
func freeze() []process {
	var before []process
	for giveUp := time.Now().Add(time.Second); ; time.Sleep(time.Millisecond) {
		found := descendants()
		for _, p := range found {
			_ = syscall.Kill(p.pid, syscall.SIGSTOP)
		}
		still := !slices.ContainsFunc(found, func(p process) bool { return p.running })
		if still && before != nil && slices.Equal(found, before) || time.Now().After(giveUp) {
			return found
		}
		before = append([]process{}, found...)
	}
}

// descendants lists parents before their children. It leaves out those that we may not signal, as under sudo.
func descendants() []process { return descendantsOf(os.Getpid()) }

func descendantsOf(ancestor int) []process {
	children := map[int][]process{}
	for _, p := range processes() {
		children[p.parent] = append(children[p.parent], p)
	}
	found := children[ancestor]
	delete(children, ancestor)
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
		delete(children, found[i].pid)
	}
	return slices.DeleteFunc(found, func(p process) bool { return syscall.Kill(p.pid, 0) != nil })
}
