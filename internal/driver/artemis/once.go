package artemis

import (
	"context"
	"errors"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

// Identity is the node's ID, which is as old as its journal. A login that may not read that gets the address.
func (a *dialect) Identity(ctx context.Context) (string, error) {
	var node string
	err := a.manage(ctx, call{resource: "broker", kind: "_AMQ_Attribute", name: "NodeID", result: &node})
	if errors.Is(err, messaging.ErrCannotManage) {
		return a.endpoint.Host, nil
	}
	return node, err
}

// Rehearse leaves the keys out, so that Artemis cannot take the real sends for repeats.
func (a *dialect) Rehearse(sends []messaging.Outgoing) (int, error) {
	accepted, err := wire.Rehearse(a.control, sends, func(out messaging.Outgoing) *frame.Frame {
		return sendFrame(out, frame.Transaction, wire.TransactionID)
	})
	return accepted, explainRefusal(err)
}

// SendOnce leaves it to Artemis, which drops a send whose key it remembers.
func (a *dialect) SendOnce(_ context.Context, batch messaging.Batch) error {
	return a.Stage(batch.Sends)
}

func (a *dialect) EndRun(context.Context, string) error { return nil }
