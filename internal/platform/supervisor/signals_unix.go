//go:build unix

package supervisor

import "syscall"

// HasSignals is false on a system that can only kill a whole tree.
const HasSignals = true

// Terminate sends SIGTERM to the command's process group, so that it reaches a service behind a script.
func (t *Tree) Terminate() { t.signalGroup(syscall.SIGTERM) }

// Freeze stops the command's process group sooner than Kill would, which must follow.
func (t *Tree) Freeze() { t.signalGroup(syscall.SIGSTOP) }

func (t *Tree) signalGroup(signal syscall.Signal) {
	if t.ExitCode() < 0 {
		_ = syscall.Kill(-t.root, signal) // It may just have ended.
	}
}

// HasChildren reports whether the command has started other processes that still run.
func (t *Tree) HasChildren() bool { return t.ExitCode() < 0 && len(descendantsOf(t.root)) > 0 }

// KillChildren kills those, and leaves the command itself.
func (t *Tree) KillChildren() {
	if t.ExitCode() >= 0 {
		return
	}
	children := descendantsOf(t.root)
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} { // None may act on another's death.
		for _, child := range children {
			_ = syscall.Kill(child.pid, signal)
		}
	}
}
