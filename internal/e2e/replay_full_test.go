//go:build full

package e2e

import (
	"sort"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

func TestALetterThatArtemisWillNotTakeAgainBlocksNothing(t *testing.T) {
	t.Parallel()
	l := onShared(t, "artemis")
	l.plant(order.DLQ)
	send := func(target order.Target, padding int) error {
		conn, err := stomp.Dial(l.ctx(), l.endpoint())
		must(t, err)
		defer conn.Close()
		f := frame.New(frame.SEND, frame.Destination, l.lane(order.Retry).Queue(target), "destination-type", "ANYCAST",
			stomp.HeaderPersistent, "true", order.BusinessID, "wordy", "pad", strings.Repeat("x", padding))
		f.Body = poison("wordy").Body
		return conn.Do(f)
	}
	// The largest that the journal takes, to within less than a replay adds.
	const least, step = 250_000, 32
	refused := sort.Search(64, func(i int) bool { return send(order.Errors, least+i*step) != nil })
	must(t, send(order.DLQ, least+(refused-1)*step))
	l.plant(order.DLQ, poison("small"))
	l.run("s06 replay --all").is(exit.Failure, "RECEIVE", "KEPT businessId=wordy", "RECEIVE", "REPLAY businessId=small", "COMMIT").says("Too large")
	l.ok("s06 browse --target dlq", "BROWSE businessId=wordy", "SUMMARY visible=1 delivering=0")
}
