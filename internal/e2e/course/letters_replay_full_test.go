//go:build full

package course_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// The panel reads bodies through BorrowBodies, here at the worst moment: just as a replay lists the letters.
func TestThePanelHidesNoLetterFromAReplay(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "artemis")
	lane := l.Lane(order.Retry)
	for _, replay := range []string{
		"s06 replay --all --no-repair",
		"queue replay " + lane.Queue(order.DLQ) + " --all --to " + lane.Queue(order.Orders),
	} {
		l.Plant(order.DLQ, messaging.Content{Headers: map[string]string{order.BusinessID: "a"}, Body: []byte("{}")})
		onlooker, borrowed := l.Connect().(messaging.Onlooker), make(chan bool, 1)
		borrow := sync.OnceFunc(func() {
			read := false
			all := func(messaging.Stored) bool { return true }
			note := func(messaging.Stored) { read = true }
			if err := onlooker.BorrowBodies(t.Context(), lane.Queue(order.DLQ), all, note); err != nil {
				t.Error(err)
			}
			borrowed <- read
		})
		student := l.Through(func(f *frame.Frame) e2e.Verdict {
			lists := f.Command == frame.SEND && f.Header.Get("_AMQ_OperationName") == "listMessagesAsJSON"
			if lists && !strings.Contains(f.Header.Get("_AMQ_ResourceName"), "staging") {
				borrow()
			}
			return e2e.Pass
		})
		if replayed := student.OK(replay).Named("REPLAY"); len(replayed) != 1 || <-borrowed {
			t.Errorf("%s: the letter was held under it, and it replayed %d", replay, len(replayed))
		}
	}
}
