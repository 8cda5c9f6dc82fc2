package brokers_test

import (
	"os"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestACopiedHomeLeavesTheOriginalsBrokerAlone(t *testing.T) {
	t.Parallel()
	original, folder := e2e.InNewHome(t, "builtin"), t.TempDir()
	original.OK("broker start --detach")
	original.OK("s05 produce")
	e2e.Must(t, os.CopyFS(folder, os.DirFS(string(original.Box.Home))))
	copied := original.With("LAB_HOME=" + folder)
	for _, command := range []string{
		"s05 consume", "clear --force", "policy set --max-attempts 1", "broker url", "broker stop --crash",
	} {
		copied.Exec(command).Refuses(exit.NoBroker, "not running")
	}
	original.OK("s05 stats", "STATS messageCount=1")
}

func TestOfSeveralStartsAtOnceOnlyOneRuns(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	for range 5 {
		started := 0
		for _, start := range []e2e.Running{
			l.Start("broker start --detach"), l.Start("broker start --detach"), l.Start("broker start --detach"),
		} {
			if result := start.Finish(); result.Code == exit.OK {
				started++
			} else {
				result.Refuses(exit.Failure, "already running")
			}
		}
		if started != 1 {
			t.Fatalf("%d starts claim the broker", started)
		}
		l.OK("broker stop", "BROKER_STOPPED")
		l.Exec("broker status").Refuses(exit.NoBroker, "not running")
	}
}

func TestAHomeWithoutItsRecordKeepsItsEngine(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.OK("broker start --detach")
		l.OK("s05 produce")
		for _, deleted := range [][]string{{"broker.json"}, {"broker.json", "broker-events.jsonl"}} {
			l.OK("broker stop")
			for _, name := range deleted {
				e2e.Must(l.T, os.Remove(l.Box.Home.Path(name)))
			}
			l.With("LAB_ENGINE=").OK("broker start --detach --port 0", "BROKER_READY engine="+l.Engine)
			l.OK("s05 stats", "STATS messageCount=1")
		}
	})
}

func TestADamagedDatabaseStopsTheStart(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	l.OK("broker start --detach")
	l.OK("broker stop")
	file := l.Box.Home.Path("builtin", "queues.db")
	e2e.Must(t, os.Truncate(file, 0))
	l.Exec("broker start --detach").Refuses(exit.Failure, file+" is damaged", "move it away")
	e2e.Must(t, os.Rename(file, file+".damaged"))
	l.OK("broker start --detach")
}
