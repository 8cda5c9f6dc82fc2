package policy

import (
	"slices"
	"testing"
	"time"
)

func TestBackoffIsCappedAtTenDelaysUnlessSet(t *testing.T) {
	narrow, wide := Overrides{DelayMs: new(int64(100))}, Overrides{DelayMs: new(int64(7)), Multiplier: new(3.0)}
	var delays []time.Duration
	for _, failures := range []int{1, 2, 3, 4, 5000} {
		delays = append(delays, Resolve(narrow, wide).DelayAfter(failures)/time.Millisecond)
	}
	if !slices.Equal(delays, []time.Duration{100, 300, 900, 1000, 1000}) {
		t.Error(delays)
	}
	if got := Resolve(Overrides{MaxDelayMs: new(int64(2000))}, narrow, wide).DelayAfter(4); got != 2*time.Second {
		t.Error(got)
	}
}
