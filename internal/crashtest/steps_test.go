package crashtest

import (
	"slices"
	"testing"
)

// keysOf has one connection make the requests for a new victim, whose ID is "ID".
func keysOf(c *campaign, requests ...string) (keys []string) {
	c.armed = newWave(nil, Plan{}, &Order{ID: "ID"})
	var previous *step
	for _, request := range requests {
		s := &step{place: "db", by: c.first}
		c.identify(s, previous, []byte(request))
		keys, previous = append(keys, s.key), s
	}
	return keys
}

func learned(clean, idle []string) *campaign {
	c := &campaign{habits: newHabits(), first: &instance{}, armed: &wave{isClean: true}}
	for _, request := range slices.Concat(clean, clean) {
		c.identify(&step{place: "db"}, nil, []byte(request))
	}
	c.armed, c.habits.listening = nil, true
	for _, request := range idle {
		c.identify(&step{place: "db"}, nil, []byte(request))
	}
	return c
}

func TestAStepKeepsItsKeyWhenAnotherComesBeforeIt(t *testing.T) {
	c := learned([]string{"INSERT 17 'abcdef-12'", "COMMIT"}, nil)
	plain, shifted := keysOf(c, "INSERT 18 'ID'", "COMMIT"), keysOf(c, "is it alive", "INSERT 19 'ID'", "COMMIT")
	if !slices.Equal(plain, shifted[1:]) || slices.Contains(plain, shifted[0]) || shifted[0] == "" {
		t.Errorf("%q and %q", plain, shifted)
	}
}

func TestChatterIsAStepOnlyJustAfterOneOfTheOrders(t *testing.T) {
	c := learned([]string{"INSERT", "COMMIT"}, []string{"SELECT 1", "COMMIT"})
	var isStep []bool
	for _, key := range keysOf(c, "SELECT 1", "INSERT 'ID'", "COMMIT", "SELECT 1", "SELECT 'ID'") {
		isStep = append(isStep, key != "")
	}
	if !slices.Equal(isStep, []bool{false, true, true, false, true}) {
		t.Error(isStep)
	}
}

func TestAWorkerThatStartsInAWaveHasNoStepUntilItNamesTheVictim(t *testing.T) {
	c := learned([]string{"INSERT", "COMMIT"}, nil)
	c.armed, c.habits.namesOrders = newWave(nil, Plan{}, &Order{ID: "ID"}), true
	c.first.setsUpIn = c.armed
	var isStep []bool
	for _, request := range []string{"CREATE TABLE", "COMMIT", "INSERT 'ID'", "COMMIT"} {
		s := &step{place: "db", by: c.first}
		c.identify(s, nil, []byte(request))
		isStep = append(isStep, s.key != "")
	}
	if !slices.Equal(isStep, []bool{false, false, true, true}) {
		t.Error(isStep)
	}
}
