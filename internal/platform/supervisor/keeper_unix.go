//go:build unix

package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

const (
	keeperArgument = "__keep"
	lifelineFD     = 3 // ends when the tree must
	reportFD       = 4 // takes the errno of the start, or 0, and the process's ID
)

// canKeep stops a program that lacks the hook from running its whole self again as a keeper.
var canKeep bool

// KeepIfAsked comes first in any program, or TestMain, that calls Start.
// In the copy that Start runs as a keeper, it never returns.
func KeepIfAsked() {
	canKeep = true
	if len(os.Args) > 3 && os.Args[1] == keeperArgument {
		os.Exit(keep(os.Args[2], os.Args[3:]))
	}
}

// keep runs the program until it or the lifeline ends, and then leaves nothing of its tree.
func keep(program string, args []string) (exitCode int) {
	syscall.CloseOnExec(lifelineFD)
	syscall.CloseOnExec(reportFD)
	ctx, cut := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP,
		syscall.SIGQUIT)
	defer cut()
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
		cut()
	}()

	child, err := startChild(program, args)
	errno, _ := errors.AsType[syscall.Errno](err)
	_, _ = fmt.Fprintln(os.NewFile(reportFD, "report"), int(errno), child) // Unheard, the lifeline has ended too.
	if err != nil {
		return 1
	}

	ended := make(chan int, 1)
	go reap(child, ended)
	select {
	case code := <-ended:
		// Most commands leave no child, and a search reads every process of the machine.
		if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); !errors.Is(err, syscall.ECHILD) {
			killDescendants()
		}
		return code
	case <-ctx.Done():
		_ = syscall.Kill(-child, syscall.SIGSTOP) // Most trees are one group, and this is quicker than a search.
		killDescendants()
		select {
		case code := <-ended:
			return code
		default:
			return 128 + int(syscall.SIGKILL)
		}
	}
}

func startChild(program string, args []string) (pid int, err error) {
	attributes := &syscall.SysProcAttr{Setpgid: true} // A script's `kill 0` must not reach the keeper.
	if err := prepareToKeep(attributes); err != nil {
		return 0, err
	}
	return syscall.ForkExec(program, args,
		&syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attributes})
}

// reap waits for the child and for every orphan that the keeper adopts.
func reap(child int, ended chan<- int) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if pid == child {
			ended <- shellCode(status)
			child = 0 // An orphan may get its number.
		}
	}
}
