package doctor

import (
	"context"
	"errors"
	"fmt"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// checkReplay abandons a replay after its send, and sees whether the copy arrived all the same.
// Atomic or not, a rerun must then leave exactly one copy.
func (p *probe) checkReplay(ctx context.Context, letter *messaging.Delivery) error {
	resend := p.newOrder("doctor")
	resend.Key = resend.ID
	early, err := p.replay(ctx, resend, letter, p.broker.Rollback)
	if err != nil {
		return err
	}
	letter, err = p.broker.Receive(ctx, messaging.ReceiveOptions{Queue: p.lane.Queue(order.DLQ), Timeout: patience})
	if errors.Is(err, messaging.ErrTimeout) {
		p.report("atomic-replay", fail,
			"An abandoned replay did not put its dead letter back, so orders can be lost. "+askOwner,
			"atomic", false, "copies", early)
		return nil
	} else if err != nil {
		return err
	}
	late, err := p.replay(ctx, resend, letter, p.broker.Commit)
	if err != nil {
		return err
	}
	r, advice := ok, ""
	if copies := early + late; copies != 1 {
		r, advice = fail, fmt.Sprintf("A replay that was abandoned and rerun left %d copies of its order. "+
			"Ask whoever runs the broker to turn duplicate detection on (id-cache-size in Artemis's broker.xml).", copies)
	}
	p.report("atomic-replay", r, advice, "atomic", early == 0, "copies", early+late)
	return nil
}

// replay stages the send, ends the transaction, and counts the copies that arrived. A marker
// sent behind them proves that there are no more, which a count or a silence would not.
func (p *probe) replay(
	ctx context.Context, resend messaging.Outgoing, letter *messaging.Delivery, end func([]*messaging.Delivery) error,
) (int, error) {
	if err := p.broker.Stage([]messaging.Outgoing{resend}); err != nil {
		return 0, err
	}
	if err := end([]*messaging.Delivery{letter}); err != nil {
		return 0, err
	}
	marker := p.newOrder("doctor-marker")
	if err := p.broker.Send(marker)(); err != nil {
		return 0, err
	}
	for copies := range mostAttempts {
		d, err := p.broker.Receive(ctx, messaging.ReceiveOptions{Queue: marker.Queue, Timeout: patience})
		if err == nil {
			err = p.broker.Commit([]*messaging.Delivery{d})
		}
		if err != nil || d.ID == marker.ID {
			return copies, err
		}
	}
	return 0, errors.New("a replayed order kept coming after it was committed")
}
