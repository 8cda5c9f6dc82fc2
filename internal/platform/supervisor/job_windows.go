package supervisor

import (
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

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
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	if err != nil {
		_ = windows.CloseHandle(job)
	}
	return job, err
}

// The documented calls work on threads, and Go closes the handle of a child's first thread.
var (
	ntdll            = windows.NewLazySystemDLL("ntdll.dll")
	ntResumeProcess  = ntdll.NewProc("NtResumeProcess")
	ntSuspendProcess = ntdll.NewProc("NtSuspendProcess")
	isProcessInJob   = windows.NewLazySystemDLL("kernel32.dll").NewProc("IsProcessInJob")
)

func resumeInJob(job, child windows.Handle) error {
	if err := windows.AssignProcessToJobObject(job, child); err != nil {
		return err
	}
	if status, _, _ := ntResumeProcess.Call(uintptr(child)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// endJob suspends every process before it kills any, so that none sees another die. It returns when the job is empty.
func endJob(job windows.Handle) {
	defer func() { _ = windows.CloseHandle(job) }()
	for _, pid := range members(job) {
		suspend(job, uint32(pid))
	}
	for windows.TerminateJobObject(job, killedCode) == nil && len(members(job)) > 0 {
		time.Sleep(time.Millisecond)
	}
}

// members lists the job's processes, or as many as fit.
func members(job windows.Handle) []uintptr {
	list := new(struct { // JOBOBJECT_BASIC_PROCESS_ID_LIST
		_, count uint32
		pids     [1024]uintptr
	})
	var pinner runtime.Pinner // The call takes a bare address.
	pinner.Pin(list)
	defer pinner.Unpin()
	_ = windows.QueryInformationJobObject(job, windows.JobObjectBasicProcessIdList, uintptr(unsafe.Pointer(list)),
		uint32(unsafe.Sizeof(*list)), nil)
	return list.pids[:list.count]
}

func suspend(job windows.Handle, pid uint32) {
	process, err := windows.OpenProcess(windows.PROCESS_SUSPEND_RESUME|windows.PROCESS_QUERY_INFORMATION, false, pid)
	if err != nil {
		return // It has just ended.
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var inJob int32 // Its number may have passed to a stranger.
	_, _, _ = isProcessInJob.Call(uintptr(process), uintptr(job), uintptr(unsafe.Pointer(&inJob)))
	if inJob != 0 {
		_, _, _ = ntSuspendProcess.Call(uintptr(process))
	}
}
