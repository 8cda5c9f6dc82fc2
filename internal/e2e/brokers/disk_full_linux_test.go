//go:build full

package brokers_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

const (
	smallDisk      = 800 << 20 // 8% of it is more than either engine keeps free
	inOwnNamespace = "ACKLAB_TEST_MAY_MOUNT"
)

// rerunWithOwnMounts runs this one test again where a mount is private, and ends with the process.
func rerunWithOwnMounts(t *testing.T) {
	if out, err := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", t.TempDir()).
		CombinedOutput(); err != nil {
		t.Fatalf("this test mounts a small disk in a user namespace. Allow those, or run it as root: %v: %s", err, out)
	}
	child := exec.Command("unshare", "-rm", os.Args[0], "-test.run", "^"+t.Name()+"$", "-test.v")
	child.Env = append(os.Environ(), inOwnNamespace+"=1")
	if out, err := child.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("%v: %s", err, out)
	}
}

func fillDiskUntil(t *testing.T, dir string, left int64) {
	free, err := proc.FreeBytes(dir)
	e2e.Must(t, err)
	filler, err := os.CreateTemp(dir, "filler-")
	e2e.Must(t, err)
	defer filler.Close()
	err = unix.EINTR
	for err == unix.EINTR {
		err = unix.Fallocate(int(filler.Fd()), 0, 0, int64(free)-left)
	}
	e2e.Must(t, err)
}

func TestANearlyFullDisk(t *testing.T) {
	if os.Getenv(inOwnNamespace) == "" {
		t.Parallel()
		rerunWithOwnMounts(t)
		return
	}
	for _, engine := range e2e.Engines {
		t.Run(engine, func(t *testing.T) {
			disk := filepath.Join(t.TempDir(), "disk")
			e2e.Must(t, os.Mkdir(disk, 0o700))
			e2e.Must(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, fmt.Sprint("size=", smallDisk)))
			t.Cleanup(func() { e2e.Must(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
			t.Setenv("TMPDIR", disk)
			l := e2e.InNewHome(t, engine)
			l.LeaveArtemisToRelease()

			fillDiskUntil(t, disk, smallDisk*8/100)
			e2e.Must(t, l.Box.StartBroker(l.Ctx()))
			l.OK("s05 produce", "SEND")
			l.OK("doctor").Checks("name=disk result=warn", "name=send result=ok", "name=dlq result=ok").Says("Free some space")

			fillDiskUntil(t, disk, 8<<20)
			var refused e2e.Outcome
			l.Eventually("a refusal", func() bool { // Artemis looks at its disk once a second.
				refused = l.Exec("s05 produce")
				return refused.Code != exit.OK
			})
			refused.Is(exit.Failure).Says("disk")
			l.Exec("doctor").Is(exit.Failure).Checks("name=disk result=fail").Says("Free some space")
		})
	}
}
