// Package supervisor runs somebody else's command as a tree of processes that can be killed at once, and cannot outlive
// us.
package supervisor

import (
	"cmp"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"time"
)

// Command is what to run. Its stdin is empty.
type Command struct {
	Args   []string
	Dir    string    // empty for the working folder
	Env    []string  // added to ours
	Output io.Writer // stdout and stderr, one write at a time; nil discards them
	Errors io.Writer // optional; takes stderr apart
}

// Tree is a running command with all its descendants.
type Tree struct {
	kill func()
	root int // the command's own process, where the system has signals
	done chan struct{}
	code int
}

// outputPatience bounds the wait for a pipe that a process outside the tree holds open.
const outputPatience = 5 * time.Second

// Start runs the command. The error is a *StartError where the command is at fault.
func Start(c Command) (*Tree, error) {
	if len(c.Args) == 0 || c.Args[0] == "" {
		return nil, &StartError{Reason: "the command is empty"}
	}
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return nil, err
	}
	program, err := findProgram(c.Args[0], dir)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: program, Args: c.Args, Dir: dir, Stdout: c.Output, Stderr: cmp.Or(c.Errors, c.Output),
		WaitDelay: outputPatience,
	}
	cmd.Env = append(cmd.Environ(), c.Env...)
	root, kill, wait, err := launch(cmd)
	if refused, ok := errors.AsType[refusal](err); ok {
		return nil, refused.explain(c.Args[0], program)
	} else if err != nil {
		return nil, err
	}
	t := &Tree{root: root, kill: kill, done: make(chan struct{})}
	go func() {
		t.code = wait()
		close(t.done)
	}()
	return t, nil
}

// Kill ends the tree outright, as a crash would, and returns once none of it is left. It may be called again.
func (t *Tree) Kill() {
	t.kill()
	<-t.done
}

// Done closes when the command's own process has ended, its leftovers are gone, and its output is all written.
func (t *Tree) Done() <-chan struct{} { return t.done }

// ExitCode is the command's, or 128 plus the signal that ended it, as in a shell. It is -1 until Done.
func (t *Tree) ExitCode() int {
	select {
	case <-t.done:
		return t.code
	default:
		return -1
	}
}
