package queuetool_test

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"acklab/internal/e2e"
)

// The collector's trace gives the live heap after each cycle, which no other process's load can change.
var liveHeap = regexp.MustCompile(`->(\d+) MB`)

func TestTheQueueToolsNeverHoldAWholeQueue(t *testing.T) {
	const count, bodyBytes, mostMB = 5000, 8 << 10, 30 // a queue of 39 MB
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		queue, file := l.NewQueue("big"), filepath.Join(l.TempDir(), "big.jsonl")
		other, all := l.NewQueue("other"), strconv.Itoa(count)
		l.Exec("queue send "+queue+" --count "+all+" --body", `{"pad":"`+strings.Repeat("x", bodyBytes)+`"}`).Is(0)
		for _, step := range [][2]string{
			{"browse " + queue + " --limit 1 --where .body.pad", "matched=" + all},
			{"export " + queue + " " + file, "messages=" + all},
			{"replay " + queue + " --all --set-field sum:=1 --to " + other, "replayed=" + all},
			{"discard " + other + " --where .body.sum==1", "messages=" + all},
			{"import " + queue + " " + file, "messages=" + all},
		} {
			result := l.With("GODEBUG=gctrace=1,gcstoptheworld=1").OK("queue " + step[0])
			cycles, peak := liveHeap.FindAllStringSubmatch(result.Stderr, -1), 0
			for _, cycle := range cycles {
				megabytes, _ := strconv.Atoi(cycle[1])
				peak = max(peak, megabytes)
			}
			if last := result.Lines[len(result.Lines)-1]; !strings.Contains(last, step[1]) || len(cycles) == 0 || peak > mostMB {
				l.Errorf("queue %s ended with %q, and held %d MB in one of %d collections", step[0], last, peak, len(cycles))
			}
		}
		l.OK("queue discard " + queue + " --all")
	})
}
