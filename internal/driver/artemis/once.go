package artemis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/remote"
)

// Identity is the node's ID, which is as old as its journal. A login that may not read that gets the address.
func (a *dialect) Identity(ctx context.Context) (string, error) {
	var node string
	err := a.manage(ctx, brokerAttribute("NodeID", &node))
	if errors.Is(err, messaging.ErrCannotManage) {
		return a.endpoint.Host, nil
	}
	return node, err
}

// Rehearse leaves the keys out, so that Artemis cannot take the real sends for repeats.
func (a *dialect) Rehearse(sends []messaging.Outgoing) (int, error) {
	sends = slices.Clone(sends)
	for i := range sends {
		sends[i].Key = ""
	}
	ctx := context.Background()
	if accepted, err := a.tryFilter(ctx, sends); err != nil {
		return accepted, err
	}
	overAMQP, err := a.sendsOverAMQP(sends...)
	if err != nil {
		return 0, err
	}
	if overAMQP {
		accepted, err := a.stageAMQP(sends)
		return min(accepted, len(sends)-1), cmp.Or(err, a.endTransaction(false))
	}
	to, err := a.routeTo(ctx, sends[0].Queue)
	if err != nil {
		return 0, err
	}
	accepted, err := wire.Rehearse(a.control, sends, func(out messaging.Outgoing) *frame.Frame {
		return sendFrame(out, to, frame.Transaction, wire.TransactionID)
	})
	return accepted, explainRefusal(err)
}

// tryFilter has Artemis test the sends against their queue's filter, on a temporary queue: it confirms a send that
// no queue takes. With an error, it says how many came before the one that failed.
func (a *dialect) tryFilter(ctx context.Context, sends []messaging.Outgoing) (int, error) {
	queue := sends[0].Queue
	if a.isLabs(queue) {
		return 0, nil
	}
	row, err := a.describe(ctx, queue)
	if err != nil || row.Filter == "" {
		return 0, err
	}
	conn, err := a.overAMQP(ctx)
	if errors.Is(err, errNoAMQP) {
		return 0, remote.Refusal(queue + " has a filter, which only AMQP can try first; " + a.amqpAdvice(ctx))
	} else if err != nil {
		return 0, err
	}
	trial, err := conn.NewReceiver(ctx, amqp.Source{})
	if err != nil {
		return 0, err
	}
	defer trial.Close()
	to := route{trial.Address(), "ANYCAST"}
	for i, out := range sends {
		m, err := a.compose(ctx, out, to)
		if err == nil {
			m.Durable = false // The trial need not wait for the disk.
			err = a.sendComposed(m, to, nil)()
		}
		var passed int
		if err == nil {
			err = a.manage(ctx, operation("queue."+trial.Address(), "removeMessages", row.Filter).into(&passed))
		}
		if err == nil && passed == 0 {
			err = remote.Refusal(fmt.Sprintf("the filter of %s, %.200s, would drop it", queue, row.Filter))
		}
		if err != nil {
			return i, err
		}
	}
	return len(sends), nil
}

// SendOnce leaves it to Artemis, which drops a send whose key it remembers.
func (a *dialect) SendOnce(_ context.Context, batch messaging.Batch) error {
	return a.Stage(batch.Sends)
}

func (a *dialect) EndRun(context.Context, string) error { return nil }
