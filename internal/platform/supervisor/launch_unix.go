//go:build unix

package supervisor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"acklab/internal/platform/proc"
)

// launch runs cmd under a keeper. To kill is to close the lifeline, which the system does for us however we end.
func launch(cmd *exec.Cmd) (root int, kill func(), wait func() int, err error) {
	if !canKeep {
		return 0, nil, nil, errors.New("this program must call supervisor.KeepIfAsked before it starts a command")
	}
	self, err := ownProgram()
	if err != nil {
		return 0, nil, nil, err
	}
	lifeline, held, err := os.Pipe()
	if err != nil {
		return 0, nil, nil, err
	}
	kill = sync.OnceFunc(func() { _ = held.Close() })
	defer lifeline.Close()
	answer, report, err := os.Pipe()
	if err != nil {
		kill()
		return 0, nil, nil, err
	}
	defer answer.Close()

	cmd.Path, cmd.Args = self, append([]string{"keeper", keeperArgument, cmd.Path}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{lifeline, report}
	proc.Detach(cmd) // A signal to our process group must leave the keeper to do its work.
	err = cmd.Start()
	_ = report.Close()
	if err != nil {
		kill()
		return 0, nil, nil, fmt.Errorf("cannot start the command's keeper: %w", err)
	}
	wait = func() int {
		defer kill()
		_ = cmd.Wait() // The exit code says all that its error would.
		return shellCode(cmd.ProcessState.Sys().(syscall.WaitStatus))
	}

	var errno syscall.Errno
	if _, err = fmt.Fscan(answer, &errno, &root); err != nil {
		kill()
		return 0, nil, nil, fmt.Errorf("the command's keeper ended early, with code %d", wait())
	}
	if errno != 0 {
		wait()
		return 0, nil, nil, refusal{errno}
	}
	return root, kill, wait, nil
}

func shellCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
