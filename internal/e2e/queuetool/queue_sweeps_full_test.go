//go:build full

package queuetool_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestNothingIsLostToABrokersOwnSweeps(t *testing.T) {
	t.Parallel()
	broker := e2e.NewProduction(t, func(etc string) {
		e2e.Rewrite(t, filepath.Join(etc, "broker.xml"), `</core>`,
			`<address-queue-scan-period>200</address-queue-scan-period></core>`)
	})
	t.Run("a queue that goes once it has been used", func(t *testing.T) { aReadDeletesNoQueue(broker.For(t)) })
	t.Run("a catch-all expiry delay", func(t *testing.T) { nothingExpiresOnItsWay(broker.For(t)) })
}

// aReadDeletesNoQueue reads queues that Artemis deletes once a consumer has come and gone.
func aReadDeletesNoQueue(p e2e.Production) {
	p.SetAddress(p.Prefix+".full", e2e.Settings{"autoDeleteQueuesMessageCount": -1})
	deleting := e2e.Settings{"auto-delete": true}
	empty, full := p.MakeQueue(p.Prefix+".empty", deleting), p.MakeQueue(p.Prefix+".full", deleting)
	p.JMS(e2e.Core).Send(full, 0, 2, "{}")
	for _, queue := range []string{empty, full} {
		p.Log(p.OK("queue browse " + queue))
		p.Log(p.Exec("queue export " + queue + " all.jsonl --force"))
	}
	for range 2 { // The second goes only after a whole sweep that began after the reads.
		used := p.MakeQueue(p.Prefix+".used", deleting)
		p.JMS(e2e.Core).TakeAll(used)
		p.Eventually("a sweep", func() bool { return p.State().Queues[used].Name == "" })
	}
	left := p.State().Queues
	if left[empty].MessageCount != "0" || left[full].MessageCount != "2" {
		p.Errorf("a read has deleted a queue: left are %+v and %+v", left[empty], left[full])
	}
}

// nothingExpiresOnItsWay spares only the test's own queues from an expiry that drops.
func nothingExpiresOnItsWay(p e2e.Production) {
	queue, dlq := deadNumbers(p, 3, "{}")
	p.SetAddress(p.Prefix+".#", e2e.Settings{"expiryDelay": -1})
	p.SetAddress("#", e2e.Settings{"expiryDelay": 600_000, "expiryAddress": ""})
	command := "queue replay " + dlq + " --all --yes --set-field mended=yes"
	hasLeft := answerTo(isRemoval)
	p.Through(func(f *frame.Frame) e2e.Verdict {
		if hasLeft(f) {
			return e2e.Cut
		}
		return e2e.Pass
	}).Exec(command)
	expireWhatCan(p)
	rerun := p.Exec(command)
	expireWhatCan(p)
	p.Log(rerun)
	holdNumbers(p, upTo(3), queue, dlq)
	if p.Count(dlq) > 0 {
		rerun.Is(exit.Failure)
		if !strings.Contains(rerun.String(), "expiry-delay") {
			p.Error("the refusal does not name the setting")
		}
	}
}

// expireWhatCan does now what Artemis would do once the delay had passed.
func expireWhatCan(p e2e.Production) {
	for name := range p.State().Queues {
		if strings.HasPrefix(name, "lab.staging.") || strings.HasPrefix(name, p.Prefix+".") {
			p.Manage(nil, "queue."+name, "expireMessages", "AMQExpiration > 0")
		}
	}
}
