//go:build full

package queuetool_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

const (
	lettersSent = 6   // numbered from 0
	resident    = 100 // the number of a message that was there first
)

var kilobyteBody = `{"filler":"` + strings.Repeat("x", 1000) + `"}`

// destination is a queue that may not keep what it is given.
type destination struct {
	queue, address e2e.Settings
	cause          string // a word of lab's refusal; "" if it must take everything
	keepsNone      bool
	diverted       bool
}

func whenFull(policy, limit string, value int) e2e.Settings {
	return e2e.Settings{"addressFullMessagePolicy": policy, limit: value, "pageSizeBytes": 4000}
}

var destinations = map[string]destination{
	"ordinary":                 {},
	"on another address":       {queue: e2e.Settings{"address": "elsewhere"}},
	"paging":                   {address: e2e.Settings{"maxSizeMessages": 2}},
	"DROP with room":           {address: whenFull("DROP", "maxSizeBytes", 10<<20)},
	"ring with room":           {queue: e2e.Settings{"ring-size": 100}},
	"disabled":                 {queue: e2e.Settings{"enabled": false}, cause: "disabled", keepsNone: true},
	"purged with no consumers": {queue: e2e.Settings{"purge-on-no-consumers": true}, cause: "purge", keepsNone: true},
	"ring":                     {queue: e2e.Settings{"ring-size": 3}, cause: "ring"},
	"last value":               {queue: e2e.Settings{"last-value-key": "parity"}, cause: "last"},
	"not durable":              {queue: e2e.Settings{"durable": false}, cause: "durable"},
	"filtered":                 {queue: e2e.Settings{"filter-string": "n = 100 OR n = 1"}, cause: "filter"},
	"diverted":                 {diverted: true, cause: "divert"},
	"DROP by bytes":            {address: whenFull("DROP", "maxSizeBytes", 8000), cause: "drop"},
	"DROP by count":            {address: whenFull("DROP", "maxSizeMessages", 3), cause: "drop"},
	"FAIL":                     {address: whenFull("FAIL", "maxSizeBytes", 8000), cause: "policy fail"},
	"page limit": {
		address: e2e.Settings{"maxSizeMessages": 1, "pageLimitMessages": 2, "pageFullMessagePolicy": "DROP"},
		cause:   "page",
	},
}

// make replaces the queue, and returns the numbers of what it then holds.
func (d destination) make(p e2e.Production, queue string) []int {
	p.Manage(nil, "broker", "destroyQueue", queue, true, false)
	settings, address := maps.Clone(d.queue), queue
	if _, has := settings["address"]; has {
		p.Manage(nil, "broker", "deleteAddress", queue)
		address = p.Prefix + ".elsewhere"
		settings["address"] = address
	}
	if d.address != nil {
		p.SetAddress(address, d.address)
	}
	p.MakeQueue(queue, settings)
	if d.keepsNone {
		return nil
	}
	p.JMS(e2e.Core).Send(address, resident, 1, kilobyteBody)
	if d.diverted {
		aside := p.MakeQueue(p.Prefix+".aside", nil)
		p.Manage(nil, "broker", "createDivert", aside+".divert", aside, address, aside, true, nil, nil)
		p.JMS(e2e.Core).Send(address, resident, 1, "{}")
		p.Holds(aside, 1)
	}
	return []int{resident}
}

// judge holds what a command said against how many of its messages arrived.
func (d destination) judge(o e2e.Outcome, claimed, arrived, offered int) {
	o.Lab.Helper()
	reasons := strings.ToLower(o.Stderr + strings.Join(o.Values("KEPT", "reason"), "\n"))
	switch {
	case claimed != arrived:
		o.Lab.Errorf("%d arrived from\n%s", arrived, o)
	case arrived == offered:
		o.Is(exit.OK)
	case d.cause == "" || o.Code == exit.OK || !strings.Contains(reasons, d.cause):
		o.Lab.Errorf("%d of %d arrived; want all, or a failure with the cause %q:\n%s", arrived, offered, d.cause, o)
	}
}

func upTo(count int) (numbers []int) {
	for n := range count {
		numbers = append(numbers, n)
	}
	return numbers
}

func holdNumbers(p e2e.Production, want []int, queues ...string) {
	p.Helper()
	if got := p.Numbers(queues...); !slices.Equal(got, want) {
		p.Fatalf("%v hold %v, want %v", queues, got, want)
	}
}

// deadNumbers fills a DLQ with letters numbered from 0.
func deadNumbers(p e2e.Production, count int, body string) (queue, dlq string) {
	p.Helper()
	queue, dlq = p.MakeQueueAndDLQ()
	p.JMS(e2e.Core).Send(queue, 0, count, body)
	p.Kill(queue)
	p.Holds(dlq, count)
	return queue, dlq
}

func TestALetterLeavesOnlyForAQueueThatKeepsIt(t *testing.T) {
	t.Parallel()
	for name, d := range destinations {
		for how, edits := range map[string]string{"unedited": "", "edited": "--set-field mended=yes"} {
			t.Run(name+"/"+how, func(t *testing.T) {
				p := e2e.OnProduction(t)
				queue, dlq := deadNumbers(p, lettersSent, kilobyteBody)
				residents := d.make(p, queue)
				for range 2 { // A rerun must hide nothing.
					offered, before := p.Count(dlq), p.Count(queue)
					replay := p.Exec("queue replay " + dlq + " --all --yes " + edits)
					d.judge(replay, len(replay.Named("REPLAY")), p.Count(queue)-before, offered)
					holdNumbers(p, slices.Concat(upTo(lettersSent), residents), dlq, queue)
				}
			})
		}
	}
}

func TestNothingIsSentToAQueueThatWouldDropIt(t *testing.T) {
	t.Parallel()
	var lines strings.Builder
	for n := range lettersSent {
		fmt.Fprintf(&lines, `{"headers":{"n":"%d","parity":"even"},"body":%q}`+"\n", n, kilobyteBody)
	}
	for name, d := range destinations {
		for how, command := range map[string]string{
			"send":   fmt.Sprintf("send %%s --yes --header parity=even --body %s --count %d", kilobyteBody, lettersSent),
			"import": "import %s all.jsonl --yes",
		} {
			t.Run(name+"/"+how, func(t *testing.T) {
				p := e2e.OnProduction(t)
				e2e.Must(t, os.WriteFile(filepath.Join(p.Dir, "all.jsonl"), []byte(lines.String()), 0o600))
				queue := p.MakeQueue(p.Prefix, nil)
				residents := d.make(p, queue)
				sent := p.Exec("queue " + fmt.Sprintf(command, queue))
				claimed := len(sent.Named("SEND"))
				for _, imported := range sent.Named("IMPORTED") {
					claimed += sent.Number(imported, "messages")
				}
				held := p.Numbers(queue)
				if len(residents) > 0 && !slices.Contains(held, resident) {
					t.Fatalf("a message was pushed out by\n%s", sent)
				}
				d.judge(sent, claimed, len(held)-len(residents), lettersSent)
			})
		}
	}
}

func TestAnImportReachesOnlyTheQueueThatItNames(t *testing.T) {
	t.Parallel()
	p := e2e.OnProduction(t)
	_, dlq := deadNumbers(p, 4, "{}")
	p.OK("queue export "+dlq+" all.jsonl", "EXPORTED messages=4")
	named := p.MakeQueue(p.Prefix+".q", e2e.Settings{"address": p.Prefix})
	sibling := p.MakeQueue(p.Prefix+".other", e2e.Settings{"address": p.Prefix})
	p.OK("queue import "+named+" all.jsonl --yes", "IMPORTED messages=4")
	holdNumbers(p, upTo(4), named)
	p.Holds(sibling, 0)
}
