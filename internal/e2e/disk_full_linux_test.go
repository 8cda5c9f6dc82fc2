//go:build full

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

const (
	smallDisk      = 800 << 20 // 8% of it is more than either engine keeps free
	inOwnNamespace = "ACKLAB_TEST_MAY_MOUNT"
)

// rerunWithOwnMounts runs this one test again where a mount is private, and ends with the process.
func rerunWithOwnMounts(t *testing.T) {
	if out, err := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", t.TempDir()).CombinedOutput(); err != nil {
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
	must(t, err)
	filler, err := os.CreateTemp(dir, "filler-")
	must(t, err)
	defer filler.Close()
	err = unix.EINTR
	for err == unix.EINTR {
		err = unix.Fallocate(int(filler.Fd()), 0, 0, int64(free)-left)
	}
	must(t, err)
}

func TestANearlyFullDisk(t *testing.T) {
	if os.Getenv(inOwnNamespace) == "" {
		t.Parallel()
		rerunWithOwnMounts(t)
		return
	}
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			disk := filepath.Join(t.TempDir(), "disk")
			must(t, os.Mkdir(disk, 0o700))
			must(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, fmt.Sprint("size=", smallDisk)))
			t.Cleanup(func() { must(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
			t.Setenv("TMPDIR", disk)
			l := inNewHome(t, engine)

			fillDiskUntil(t, disk, smallDisk*8/100)
			must(t, l.box.StartBroker(l.ctx()))
			l.ok("s05 produce", "SEND")
			l.ok("doctor").checks("name=disk result=warn", "name=send result=ok", "name=dlq result=ok").says("Free some space")

			fillDiskUntil(t, disk, 8<<20)
			var refused outcome
			l.eventually("a refusal", func() bool { // Artemis looks at its disk once a second.
				refused = l.run("s05 produce")
				return refused.Code != exit.OK
			})
			refused.is(exit.Failure).says("disk")
			l.run("doctor").is(exit.Failure).checks("name=disk result=fail").says("Free some space")
		})
	}
}
