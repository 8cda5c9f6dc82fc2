//go:build full

package course_test

import (
	"sort"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

func TestALetterThatArtemisWillNotTakeAgainBlocksNothing(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "artemis")
	l.Plant(order.DLQ)
	send := func(target order.Target, padding int) error {
		conn, err := stomp.Dial(l.Ctx(), l.Endpoint())
		e2e.Must(t, err)
		defer conn.Close()
		f := frame.New(frame.SEND, frame.Destination, l.Lane(order.Retry).Queue(target), "destination-type", "ANYCAST",
			stomp.HeaderPersistent, "true", order.BusinessID, "wordy", "pad", strings.Repeat("x", padding))
		f.Body = e2e.Poison("wordy").Body
		return conn.Do(f)
	}
	// The largest that the journal takes, to within less than a replay adds.
	const least, step = 250_000, 32
	refused := sort.Search(64, func(i int) bool { return send(order.Errors, least+i*step) != nil })
	e2e.Must(t, send(order.DLQ, least+(refused-1)*step))
	l.Plant(order.DLQ, e2e.Poison("small"))
	l.Exec("s06 replay --all").
		Is(exit.Failure, "RECEIVE", "KEPT businessId=wordy", "RECEIVE", "REPLAY businessId=small", "COMMIT").Says("Too large")
	l.OK("s06 browse --target dlq", "BROWSE businessId=wordy", "SUMMARY visible=1 delivering=0")
}
