package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	_ "acklab/internal/cli" // So that go test sees when the binary's sources change.
	"acklab/internal/host/sandbox"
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
	// A file, since nobody reads the exit code or the stderr of a broker or a guide that a test kills.
	raceLog := filepath.Join(dir, "race")
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0 log_path='"+raceLog+"'"); err != nil {
		panic(err)
	}
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", builtWithRace()), "-o", binary, "acklab/cmd/lab").CombinedOutput(); err != nil {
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
	races, _ := filepath.Glob(raceLog + ".*")
	for _, path := range races {
		report, _ := os.ReadFile(path)
		fmt.Printf("FAIL: a lab process had a data race:\n%s", report)
	}
	_ = os.RemoveAll(dir)
	if len(races) > 0 {
		os.Exit(1)
	}
}

// builtWithRace lets `go test -race` reach into the binary under test.
func builtWithRace() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func atExit(cleanup func()) {
	cleanups.Lock()
	defer cleanups.Unlock()
	cleanups.list = append(cleanups.list, cleanup)
}
