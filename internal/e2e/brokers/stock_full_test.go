//go:build full

package brokers_test

import (
	"slices"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/event"
)

func TestTheStationOnArtemisWithoutThePlugin(t *testing.T) {
	e2e.LeaveToRelease(t)
	t.Parallel()
	l, _ := e2e.StockArtemis(t, func(string) {})
	l = l.With("LAB_PREFIX=stock")
	received, _ := e2e.TypeStationWithoutPlugin(l, l, "stock")
	if !slices.ContainsFunc(received, func(e event.Event) bool { return e.Get("attempt") == "unknown" }) {
		t.Fatal(received)
	}
	for _, e := range received {
		if (e.Get("JMSRedelivered") == "true") != (e.Get("attempt") == "unknown") {
			t.Fatal(received)
		}
	}
}
