package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	_ "acklab/internal/cli" // So that go test sees when the binary's sources change.
	"acklab/internal/sandbox"
	_ "acklab/solutions/ackmodes"
	_ "acklab/solutions/deadletters"
	_ "acklab/solutions/onceonly"
	_ "acklab/solutions/persistence"
	_ "acklab/solutions/redeliverydelay"
)

var (
	root   string // of the repository
	binary string

	// sharedBrokers has one sandbox for each engine, started on first use. Tests keep apart by prefix.
	sharedBrokers = map[string]func() (*sandbox.Sandbox, error){}

	cleanups struct {
		sync.Mutex
		list []func()
	}
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "acklab-e2e-")
	if err != nil {
		panic(err)
	}
	root, _ = filepath.Abs("../..")
	binary = filepath.Join(dir, "lab.exe")
	if out, err := exec.Command("go", "build", "-o", binary, "acklab/cmd/lab").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	for _, engine := range engines {
		sharedBrokers[engine] = sync.OnceValues(func() (*sandbox.Sandbox, error) {
			box, err := sandbox.New(binary, "LAB_ENGINE="+engine)
			if err != nil {
				return nil, err
			}
			atExit(func() { _ = box.Close() })
			return box, box.StartBroker(context.Background())
		})
	}
	m.Run()
	for _, cleanup := range cleanups.list {
		cleanup()
	}
	_ = os.RemoveAll(dir)
}

func atExit(cleanup func()) {
	cleanups.Lock()
	defer cleanups.Unlock()
	cleanups.list = append(cleanups.list, cleanup)
}
