package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var everyPromise = []Promise{{}, {Once: true}, {Invalid: true}, {Once: true, Invalid: true, Declined: true}}

// cases describes what is sent, without the names and IDs.
func cases(drawn plan) (text string) {
	for _, o := range drawn.sends {
		valid := slices.Index(validClasses, o.class)
		text += fmt.Sprint(slices.Index(drawn.orders, o), o.kind, valid, o.class.header == o.class.body, "; ")
	}
	return text
}

func everyCase(seed int, promise Promise) (all []string) {
	for _, trial := range []string{Clean, Crash, FailingWork, EndlessFault} {
		for _, round := range handlerRounds(newPlanner(seed), promise, trial) {
			all = append(all, cases(round.plan)+round.faults)
		}
	}
	for _, effects := range []string{"", "a command"} {
		c := &campaign{Campaign: Campaign{Promise: promise, Effects: effects}, planner: newPlannerForAnyClient(seed)}
		for _, w := range slices.Concat(c.planTrials()...) {
			all = append(all, fmt.Sprint(cases(w.plan), slices.Index(w.orders, w.victim)))
		}
	}
	return append(all, cases(newPlanner(seed).drawEvents(shippedOvertakes, paidOvertakes)))
}

func TestEverySeedTriesTheSameCases(t *testing.T) {
	for _, promise := range everyPromise {
		want := everyCase(0, promise)
		for seed := 1; seed < 50; seed++ {
			if got := everyCase(seed, promise); !slices.Equal(got, want) {
				t.Fatalf("%+v: seed %d tries\n%s\nand seed 0\n%s", promise, seed, got, want)
			}
		}
	}
}

func TestEveryKindFollowsEveryKind(t *testing.T) {
	for _, promise := range everyPromise {
		sends := newPlanner(1).eachPair(promise).sends
		pairs := map[[2]kind]bool{}
		for i, o := range sends[1:] {
			pairs[[2]kind{sends[i].kind, o.kind}] = true
		}
		if kinds := len(promise.knows(valid, invalid, declined)); len(pairs) != kinds*kinds {
			t.Errorf("%+v has only the pairs %v", promise, pairs)
		}
		if promise.Declined && sends[len(sends)-1].kind != declined {
			t.Errorf("%+v does not end on a declined order", promise)
		}
	}
}

func TestTheCleanTrialHasEveryFlaw(t *testing.T) {
	p := newPlanner(1)
	handlerRounds(p, Promise{Invalid: true}, Clean)
	for _, flaw := range flaws {
		if !slices.ContainsFunc(p.made, func(o *planned) bool { return o.class == flaw }) {
			t.Errorf("no order has the flaw that %s", flaw.flaw)
		}
	}
}

// An answer may make its key of any part of an ID.
func TestAPartOfAnIDTellsAsMuchOnEverySeed(t *testing.T) {
	distinctParts := func(seed int) (counts []int) {
		orders := newPlanner(seed).plan(times(sweep, valid)...).orders
		for cut := range len(orders[0].id) {
			heads, tails := map[string]bool{}, map[string]bool{}
			for _, o := range orders {
				heads[o.id[:cut]], tails[o.id[cut:]] = true, true
			}
			counts = append(counts, len(heads), len(tails))
		}
		return counts
	}
	for seed := 1; seed < 50; seed++ {
		if got, want := distinctParts(seed), distinctParts(0); !slices.Equal(got, want) {
			t.Fatalf("seed %d gives %v, and seed 0 %v", seed, got, want)
		}
	}
}

func TestAnotherSeedHasOtherNamesToLearn(t *testing.T) {
	promise := Promise{Invalid: true}
	first, second := newPlannerForAnyClient(1).eachPair(promise), newPlannerForAnyClient(2).eachPair(promise)
	var classes [2]strings.Builder
	for i, o := range first.orders {
		other := second.orders[i]
		if o.id == other.id || o.name == other.name {
			t.Errorf("%s, %s, is like %s, %s", o.name, o.id, other.name, other.id)
		}
		classes[0].WriteString(o.class.body)
		classes[1].WriteString(other.class.body)
	}
	if classes[0].String() == classes[1].String() {
		t.Error("both have the same invalid classes")
	}
}
