package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// clockSlack allows for a broker that schedules in whole milliseconds, on a coarse clock.
const clockSlack = 20 * time.Millisecond

// journey is what happened to an order that failed every time.
type journey struct {
	counts []int           // the broker's delivery count, at each delivery
	waits  []time.Duration // from each failure to the next delivery
	letter *messaging.Delivery
}

// failUntilDead fails the order until it is a dead letter, is lost, or has passed its limit.
func (p *probe) failUntilDead(ctx context.Context) (j journey, err error) {
	var failed time.Time
	for len(j.counts) <= p.tested.MaxAttempts {
		d, err := p.next(ctx, len(j.counts))
		if errors.Is(err, messaging.ErrTimeout) {
			return j, nil
		} else if err != nil {
			return j, err
		}
		if d.Queue == p.lane.Queue(order.DLQ) {
			j.letter = d
			return j, nil
		}
		j.counts = append(j.counts, d.Attempt)
		if len(j.counts) > 1 {
			j.waits = append(j.waits, time.Since(failed))
		}
		failed = time.Now()
		if err := p.broker.Rollback([]*messaging.Delivery{d}); err != nil {
			return j, err
		}
	}
	return j, nil
}

// next waits for the order where the policy says it will be, then looks in the other place.
func (p *probe) next(ctx context.Context, failures int) (*messaging.Delivery, error) {
	due, other := p.lane.Queue(order.Orders), p.lane.Queue(order.DLQ)
	if p.tested.Exhausted(failures) {
		due, other = other, due
	}
	d, err := p.broker.Receive(ctx,
		messaging.ReceiveOptions{Queue: due, Timeout: patience + p.tested.DelayAfter(failures)})
	if errors.Is(err, messaging.ErrTimeout) {
		return p.broker.Receive(ctx, messaging.ReceiveOptions{Queue: other, Timeout: 500 * time.Millisecond})
	}
	return d, err
}

func (p *probe) judge(j journey) {
	p.judgeAttempts(j)
	p.judgeDelay(j)
	p.judgeDeadLetter(j)
	p.judgeCounts(j)
}

func (p *probe) judgeAttempts(j journey) {
	r, advice, limit := ok, "", p.tested.MaxAttempts
	switch measured := len(j.counts); {
	case measured > limit:
		r, advice = fail, fmt.Sprintf("Orders will loop: one came back after its limit of %d attempts. %s", limit, askOwner)
	case measured < limit:
		r, advice = fail, fmt.Sprintf("An order got %d of its %d attempts. %s", measured, limit, askOwner)
	}
	p.report("attempts", r, advice, "configured", event.Limit(p.said.MaxAttempts).Value(), "tested", limit, "measured",
		len(j.counts))
}

// judgeDelay blames only an early redelivery: a late one may be this machine's doing.
func (p *probe) judgeDelay(j journey) {
	r, advice, shown := ok, "", 0
	for i, wait := range j.waits[:min(len(j.waits), p.tested.MaxAttempts-1)] {
		if due := p.tested.DelayAfter(i + 1); wait < due-clockSlack {
			r, shown, advice = fail, i,
				fmt.Sprintf("An order came back after %d ms instead of %d, so an outage will use up attempts early. %s",
					wait.Milliseconds(), due.Milliseconds(), askOwner)
			break
		}
	}
	var measured any = event.Unknown
	if len(j.waits) == 0 {
		r = unknown
	} else {
		measured = j.waits[shown].Milliseconds()
	}
	p.report("delay", r, advice, "configuredMs", p.said.DelayAfter(shown+1).Milliseconds(),
		"testedMs", p.tested.DelayAfter(shown+1).Milliseconds(), "measuredMs", measured)
}

func (p *probe) judgeDeadLetter(j journey) {
	switch {
	case len(j.counts) == 0:
		p.report("dlq", unknown, "")
	case j.letter == nil && len(j.counts) > p.tested.MaxAttempts:
		p.report("dlq", unknown, "") // It never died.
	case j.letter == nil:
		p.report("dlq", fail, "Orders will vanish: one that failed neither came back nor reached its DLQ. "+askOwner,
			"arrived", false)
	case j.letter.ID != p.sent.ID || string(j.letter.Body) != string(p.sent.Body):
		p.report("dlq", fail, "A dead letter lost its JMSMessageID or its body on the way. "+askOwner, "arrived", true,
			"intact", false)
	default:
		p.report("dlq", ok, "", "arrived", true, "intact", true)
	}
}

func (p *probe) judgeCounts(j journey) {
	if len(j.counts) < 2 {
		p.report("delivery-count", unknown, "")
		return
	}
	r, advice, seen := ok, "", make([]string, len(j.counts))
	for i, count := range j.counts {
		seen[i] = fmt.Sprint(event.Count(count).Value())
		switch {
		case count == messaging.Unknown && r == ok:
			r, advice = warn, "This broker gives no delivery count, so a redelivery shows attempt=unknown. "+
				"To see the numbers, use a broker of your own: unset LAB_BROKER and run `lab broker start`."
		case count != messaging.Unknown && count != i+1:
			r, advice = fail, fmt.Sprintf("The broker called delivery %d attempt %d. %s", i+1, count, askOwner)
		}
	}
	p.report("delivery-count", r, advice, "seen", strings.Join(seen, ","))
}
