package crashtest

import (
	"strings"
	"testing"

	"acklab/internal/event"
	"acklab/internal/shop/evidence"
)

func TestALostOrderIsGivenEachCauseThatItsStoryAllows(t *testing.T) {
	for _, c := range []struct {
		trial                   string
		attempt                 event.Count
		markedEarly, ackedEarly bool
	}{
		{Crash, 1, false, true}, {Crash, 2, true, false}, {Storm, 1, false, true}, {Storm, 2, true, true},
	} {
		story := evidence.Order{Steps: []evidence.OrderStep{{Event: event.Of(event.Receive{Attempt: c.attempt})}}}
		why := whyLostToFault(&wave{fault: &fault{trial: c.trial}, began: true}, &sentOrder{}, story)
		if strings.Contains(why, "took it for done") != c.markedEarly ||
			strings.Contains(why, "acknowledgement before the work") != c.ackedEarly {
			t.Errorf("%+v: %s", c, why)
		}
	}
}
