package check

import (
	"fmt"
	"slices"
	"testing"

	"acklab/internal/crashtest"
)

func TestTheCleanTrialHasEveryFlaw(t *testing.T) {
	p := crashtest.NewPlanner(1)
	handlerRounds(p, crashtest.Promise{Invalid: true}, crashtest.Clean)
	for _, flaw := range crashtest.Flaws {
		if !slices.ContainsFunc(p.Made, func(o *crashtest.Order) bool { return o.Class == flaw }) {
			t.Errorf("no order has the flaw that %s", flaw.Flaw)
		}
	}
}

func TestEverySeedGivesAGoAnswerTheSameRounds(t *testing.T) {
	rounds := func(seed int) (text string) {
		all := []handlerRound{{Plan: drawEvents(crashtest.NewPlanner(seed), shippedOvertakes, paidOvertakes)}}
		for _, trial := range []string{crashtest.Clean, crashtest.Crash, crashtest.FailingWork, crashtest.EndlessFault} {
			all = append(all,
				handlerRounds(crashtest.NewPlanner(seed), crashtest.Promise{Once: true, Invalid: true, Declined: true}, trial)...)
		}
		for _, round := range all {
			for _, o := range round.Sends {
				text += fmt.Sprint(slices.Index(round.Orders, o), o.Kind, o.Class, round.faults, "; ")
			}
		}
		return text
	}
	for seed := 1; seed < 50; seed++ {
		if got, want := rounds(seed), rounds(0); got != want {
			t.Fatalf("seed %d tries\n%s\nand seed 0\n%s", seed, got, want)
		}
	}
}
