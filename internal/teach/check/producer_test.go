package check

import (
	"testing"
	"time"

	"acklab/internal/event"
)

func TestOnlyAQuoteWithNoTimestampIsAllowedItsTransit(t *testing.T) {
	for _, c := range []struct {
		measuredMs       int
		timedFromArrival bool
		right            bool
	}{
		{2000, false, true}, {1990, false, true}, {1800, false, false}, {2100, false, false},
		{1800, true, true}, {1400, true, false}, {2100, true, false}, {0, true, false},
	} {
		quote := seenSend{event.Send{TimeToLive: time.Duration(c.measuredMs) * time.Millisecond}, c.timedFromArrival}
		if quote.mayLive(quoteLife) != c.right {
			t.Errorf("%+v got the other verdict", c)
		}
	}
}
