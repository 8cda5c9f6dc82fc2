package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"acklab/internal/host/sandbox"
	"acklab/internal/platform/supervisor"

	// So that go test sees when the binary's sources change.
	_ "acklab/internal/cli"
	_ "acklab/solutions/ackmodes"
	_ "acklab/solutions/deadletters"
	_ "acklab/solutions/onceonly"
	_ "acklab/solutions/ordering"
	_ "acklab/solutions/outbox"
	_ "acklab/solutions/persistence"
	_ "acklab/solutions/redeliverydelay"
)

var (
	Root   string // of the repository
	Binary string

	// sharedBrokers has one sandbox for each engine, started on first use. Tests keep apart by prefix.
	sharedBrokers = map[string]func() (*sandbox.Sandbox, error){}

	cleanups struct {
		sync.Mutex
		list []func()
	}
)

// Main builds lab, and runs one folder's tests against it. They all work in this folder, beside testdata.
func Main(m *testing.M) {
	supervisor.KeepIfAsked()
	flag.Parse()
	if flag.Lookup("test.list").Value.String() != "" { // A list needs no binary.
		m.Run()
		return
	}
	if err := os.Chdir(".."); err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "acklab-e2e-")
	if err != nil {
		panic(err)
	}
	Root, _ = filepath.Abs("../..")
	Binary = filepath.Join(dir, "lab.exe")
	// A file, since nobody reads the exit code or the stderr of a broker or a guide that a test kills.
	raceLog := filepath.Join(dir, "race")
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0 log_path='"+raceLog+"'"); err != nil {
		panic(err)
	}
	// Maven lives for seconds, too few for the optimising compiler to pay.
	if err := os.Setenv("MAVEN_OPTS", os.Getenv("MAVEN_OPTS")+" -XX:TieredStopAtLevel=1"); err != nil {
		panic(err)
	}
	// Most of a link's time goes to what only a debugger reads.
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", builtWithRace()), "-ldflags=-w", "-o", Binary,
		"acklab/cmd/lab").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	for _, engine := range Engines {
		sharedBrokers[engine] = sync.OnceValues(func() (*sandbox.Sandbox, error) {
			box, err := sandbox.New(Binary, "LAB_ENGINE="+engine)
			if err != nil {
				return nil, err
			}
			AtExit(func() { _ = box.Close() })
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

func AtExit(cleanup func()) {
	cleanups.Lock()
	defer cleanups.Unlock()
	cleanups.list = append(cleanups.list, cleanup)
}
