package crashtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var everyPromise = []Promise{{}, {Once: true}, {Invalid: true}, {Once: true, Invalid: true, Declined: true}}

// cases describes what is sent, without the names and IDs.
func cases(drawn Plan) (text string) {
	for _, o := range drawn.Sends {
		valid := slices.Index(validClasses, o.Class)
		text += fmt.Sprint(slices.Index(drawn.Orders, o), o.Kind, valid, o.Class.header == o.Class.body, "; ")
	}
	return text
}

func everyCase(seed int, promise Promise) (all []string) {
	p := NewPlanner(seed)
	all = append(all, cases(p.EachKind(promise)), cases(p.EachPair(promise)), cases(p.Plan(Times(Sweep, Invalid)...)))
	for _, effects := range []string{"", "a command"} {
		c := &campaign{Campaign: Campaign{Promise: promise, Effects: effects}, planner: newPlannerForAnyClient(seed)}
		for _, f := range faults {
			for class := range validClasses {
				w := c.planWave(f, class)
				all = append(all, fmt.Sprint(cases(w.Plan), slices.Index(w.Orders, w.victim)))
			}
		}
	}
	return all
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
		sends := NewPlanner(1).EachPair(promise).Sends
		pairs := map[[2]Kind]bool{}
		for i, o := range sends[1:] {
			pairs[[2]Kind{sends[i].Kind, o.Kind}] = true
		}
		if kinds := len(promise.knows(Valid, Invalid, Declined)); len(pairs) != kinds*kinds {
			t.Errorf("%+v has only the pairs %v", promise, pairs)
		}
		if promise.Declined && sends[len(sends)-1].Kind != Declined {
			t.Errorf("%+v does not end on a declined order", promise)
		}
	}
}

// An answer may make its key of any part of an ID.
func TestAPartOfAnIDTellsAsMuchOnEverySeed(t *testing.T) {
	distinctParts := func(seed int) (counts []int) {
		orders := NewPlanner(seed).Plan(Times(Sweep, Valid)...).Orders
		for cut := range len(orders[0].ID) {
			heads, tails := map[string]bool{}, map[string]bool{}
			for _, o := range orders {
				heads[o.ID[:cut]], tails[o.ID[cut:]] = true, true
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
	first, second := newPlannerForAnyClient(1).EachPair(promise), newPlannerForAnyClient(2).EachPair(promise)
	var classes [2]strings.Builder
	for i, o := range first.Orders {
		other := second.Orders[i]
		if o.ID == other.ID || o.Name == other.Name {
			t.Errorf("%s, %s, is like %s, %s", o.Name, o.ID, other.Name, other.ID)
		}
		classes[0].WriteString(o.Class.body)
		classes[1].WriteString(other.Class.body)
	}
	if classes[0].String() == classes[1].String() {
		t.Error("both have the same invalid classes")
	}
}
