package e2e

import (
	"os"
	"testing"

	"acklab/internal/platform/exit"
)

func TestACopiedHomeLeavesTheOriginalsBrokerAlone(t *testing.T) {
	t.Parallel()
	original, folder := inNewHome(t, "builtin"), t.TempDir()
	original.ok("broker start --detach")
	original.ok("s05 produce")
	must(t, os.CopyFS(folder, os.DirFS(string(original.box.Home))))
	copied := original.with("LAB_HOME=" + folder)
	for _, command := range []string{"s05 consume", "clear --force", "policy set --max-attempts 1", "broker url", "broker stop --crash"} {
		copied.run(command).refuses(exit.NoBroker, "not running")
	}
	original.ok("s05 stats", "STATS messageCount=1")
}

func TestOfSeveralStartsAtOnceOnlyOneRuns(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	for range 5 {
		started := 0
		for _, start := range []running{l.start("broker start --detach"), l.start("broker start --detach"), l.start("broker start --detach")} {
			if result := start.finish(); result.Code == exit.OK {
				started++
			} else {
				result.refuses(exit.Failure, "already running")
			}
		}
		if started != 1 {
			t.Fatalf("%d starts claim the broker", started)
		}
		l.ok("broker stop", "BROKER_STOPPED")
		l.run("broker status").refuses(exit.NoBroker, "not running")
	}
}

func TestAHomeWithoutItsRecordKeepsItsEngine(t *testing.T) {
	eachEngineIn(t, inNewHome, func(l lab) {
		l.ok("broker start --detach")
		l.ok("s05 produce")
		for _, deleted := range [][]string{{"broker.json"}, {"broker.json", "broker-events.jsonl"}} {
			l.ok("broker stop")
			for _, name := range deleted {
				must(l.T, os.Remove(l.box.Home.Path(name)))
			}
			l.with("LAB_ENGINE=").ok("broker start --detach --port 0", "BROKER_READY engine="+l.engine)
			l.ok("s05 stats", "STATS messageCount=1")
		}
	})
}

func TestADamagedDatabaseStopsTheStart(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	l.ok("broker start --detach")
	l.ok("broker stop")
	file := l.box.Home.Path("builtin", "queues.db")
	must(t, os.Truncate(file, 0))
	l.run("broker start --detach").refuses(exit.Failure, file+" is damaged", "move it away")
	must(t, os.Rename(file, file+".damaged"))
	l.ok("broker start --detach")
}
