package wire

import (
	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

// Rehearse is messaging.Once's: the sends go into a transaction that is aborted. staged makes the frame of each.
func Rehearse(conn *stomp.Conn, sends []messaging.Outgoing, staged func(messaging.Outgoing) *frame.Frame) (int, error) {
	conn.Post(TransactionFrame(frame.BEGIN))
	waits := make([]func() error, len(sends))
	for i, out := range sends {
		waits[i] = conn.Request(staged(out))
	}
	for accepted, wait := range waits {
		if err := wait(); err != nil {
			return accepted, err
		}
	}
	return 0, conn.Do(TransactionFrame(frame.ABORT))
}
