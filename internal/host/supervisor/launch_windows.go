package supervisor

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// killedCode is what a shell reports for SIGKILL, so that a kill reads the same everywhere.
const killedCode = 137

// KeepIfAsked does nothing on Windows, where a job object is the keeper.
func KeepIfAsked() {}

// launch runs cmd in a job that Windows kills when our handle to it closes, however we end.
func launch(cmd *exec.Cmd) (kill func(), wait func() int, err error) {
	job, err := newJob()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make a job object: %w", err)
	}
	kill = sync.OnceFunc(func() { endJob(job) })
	// Suspended, so that it starts nothing before it is in the job; in its own group, so that Ctrl-C reaches only us.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		kill()
		if errno, ok := errors.AsType[syscall.Errno](err); ok {
			return nil, nil, refusal{errno}
		}
		return nil, nil, err
	}
	wait = func() int {
		// Leftovers hold the output open, so they must go before Wait.
		_ = cmd.Process.WithHandle(func(child uintptr) { _, _ = windows.WaitForSingleObject(windows.Handle(child), windows.INFINITE) })
		kill()
		_ = cmd.Wait() // The exit code says all that its error would.
		return cmd.ProcessState.ExitCode()
	}
	var failure error
	err = cmd.Process.WithHandle(func(child uintptr) { failure = resumeInJob(job, windows.Handle(child)) })
	if err = errors.Join(err, failure); err != nil {
		_ = cmd.Process.Kill()
		wait()
		return nil, nil, fmt.Errorf("cannot run the command in a job object: %w", err)
	}
	return kill, wait, nil
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	var pinner runtime.Pinner // The call takes a bare address.
	pinner.Pin(limits)
	defer pinner.Unpin()
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	if err != nil {
		_ = windows.CloseHandle(job)
	}
	return job, err
}

// Go closes the handle of a child's first thread, so ResumeThread is out of reach.
var ntResumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func resumeInJob(job, child windows.Handle) error {
	if err := windows.AssignProcessToJobObject(job, child); err != nil {
		return err
	}
	if status, _, _ := ntResumeProcess.Call(uintptr(child)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// jobAccounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
type jobAccounting struct {
	_               [4]int64
	_, _            uint32
	activeProcesses uint32
	_               uint32
}

// endJob returns when the job is empty.
func endJob(job windows.Handle) {
	defer func() { _ = windows.CloseHandle(job) }()
	counts := new(jobAccounting)
	var pinner runtime.Pinner // The call takes a bare address.
	pinner.Pin(counts)
	defer pinner.Unpin()
	for windows.TerminateJobObject(job, killedCode) == nil {
		err := windows.QueryInformationJobObject(job, windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(counts)), uint32(unsafe.Sizeof(*counts)), nil)
		if err != nil || counts.activeProcesses == 0 {
			return
		}
		time.Sleep(time.Millisecond)
	}
}
