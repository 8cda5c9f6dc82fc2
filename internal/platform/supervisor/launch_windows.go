package supervisor

import (
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/windows"
)

// killedCode is what a shell reports for SIGKILL, so that a kill reads the same everywhere.
const killedCode = 137

// KeepIfAsked does nothing on Windows, where a job object is the keeper.
func KeepIfAsked() {}

// launch runs cmd in a job that Windows kills when our handle to it closes, however we end.
func launch(cmd *exec.Cmd) (root int, kill func(), wait func() int, err error) {
	job, err := newJob()
	if err != nil {
		return 0, nil, nil, fmt.Errorf("cannot make a job object: %w", err)
	}
	kill = sync.OnceFunc(func() { endJob(job) })
	// Suspended, so that it starts nothing before it is in the job; in its own group, so that Ctrl-C reaches only us.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		kill()
		if errno, ok := errors.AsType[syscall.Errno](err); ok {
			return 0, nil, nil, refusal{errno}
		}
		return 0, nil, nil, err
	}
	wait = func() int {
		// Leftovers hold the output open, so they must go before Wait.
		_ = cmd.Process.WithHandle(func(child uintptr) {
			_, _ = windows.WaitForSingleObject(windows.Handle(child), windows.INFINITE)
		})
		kill()
		_ = cmd.Wait() // The exit code says all that its error would.
		return cmd.ProcessState.ExitCode()
	}
	var failure error
	err = cmd.Process.WithHandle(func(child uintptr) { failure = resumeInJob(job, windows.Handle(child)) })
	if err = errors.Join(err, failure); err != nil {
		_ = cmd.Process.Kill()
		wait()
		return 0, nil, nil, fmt.Errorf("cannot run the command in a job object: %w", err)
	}
	return 0, kill, wait, nil
}
