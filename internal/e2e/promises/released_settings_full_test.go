//go:build full

package promises_test

import (
	"slices"
	"testing"

	"acklab/internal/e2e"
)

// Both releases kept their notes in this setting, where Artemis may make a queue of one.
const oldNoteSetting = "deadLetterQueuePrefix"

func hasNoOldNotes(l e2e.Lab, names ...string) {
	for _, name := range names {
		if note, found := l.AddressSettings(name)[oldNoteSetting]; found {
			l.Errorf("%s still has %s", name, note)
		}
	}
}

func TestReleasedPoliciesOnASharedBrokerOpenWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		l, _ := e2e.StockArtemis(t, func(string) {})
		l = l.With("LAB_PREFIX=al")
		l.Box.Binary = r.path(t, "lab.exe")
		l.OK("policy set --max-attempts 4 --delay 0")
		l.OK("policy set --max-attempts 2 --scenario s06")
		l.OK("policy set --max-attempts 1 --scenario s05 --namespace later")
		l.OK("s05 produce --namespace gone")
		before := []e2e.Outcome{l.OK("policy show --scenario s06"), l.OK("policy show --scenario s05 --namespace later")}
		const queue, side = "lab.al~default.s06.orders", "lab.al~gone.s05.dlq"
		for _, name := range []string{queue, side} {
			if l.AddressSettings(name)[oldNoteSetting] == nil {
				t.Fatalf("the release left no note on %s", name)
			}
		}

		l.Box.Binary = e2e.Binary
		for _, old := range before {
			if now := l.OK(old.Line); len(old.Events) == 0 || !slices.EqualFunc(old.Events, now.Events, keepsFields) {
				l.Errorf("the released lab printed\n%s\nand this one\n%s", old, now)
			}
		}
		l.OK("clear --namespace gone --force")
		hasNoOldNotes(l, queue, side, "lab.al~default.*.orders", "lab.al~later.s05.orders")
		if got := l.AddressSettings(queue); got["maxDeliveryAttempts"] != 2.0 ||
			got["deadLetterAddress"] != "lab.al~default.s06.dlq" {
			t.Errorf("%s has %v", queue, got)
		}
	})
}
