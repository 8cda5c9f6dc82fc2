package check

import (
	"context"
	"slices"
	"time"

	"acklab/internal/evidence"
	"acklab/internal/messaging"
	"acklab/internal/order"
)

// Enough attempts that the injected faults alone never dead-letter a good order.
const roomyPolicy = "policy set --delay 0 --max-attempts 5"

// spoiled is the order that each trial makes invalid, or declined.
const spoiled = "order-2"

// judgeGood holds an order that should ship to that, however its handler confirms.
func (t *trial) judgeGood(o *evidence.Order, confirmed string, hint int) error {
	switch {
	case o.State == evidence.Done:
		return nil
	case o.State == evidence.Dead && o.Work > 0:
		return found(hint, o, "%s was worked on but never %s, so it came back until it reached the DLQ.", o.Name, confirmed)
	case o.State == evidence.Dead:
		return found(hint, o, "%s ended in the DLQ, although nothing is wrong with it.", o.Name)
	case o.State == evidence.Pending:
		return found(hint, o, "%s was never finished: it is still on the queue.", o.Name)
	case t.Trial == Crash:
		return found(1, o, "%s was lost: it was %s before its work was done, and the worker died in between.", o.Name, confirmed)
	default:
		return found(hint, o, "%s was lost: it was %s although its work had not been done.", o.Name, confirmed)
	}
}

func playDeadLetters(ctx context.Context, t *trial) error {
	if err := t.prepare(ctx, roomyPolicy, "s06 produce --count 3 --id job"); err != nil {
		return err
	}
	seen, err := t.work(ctx, t.lane().Queue(order.Orders), always("exercise dead-letters"))
	if err != nil {
		return err
	}
	return seen.each(func(o *evidence.Order) error {
		switch {
		case o.Name != spoiled:
			return t.judgeGood(o, "committed", 1)
		case logged(o, "COMMIT"):
			return found(1, o, "%s was committed although it is invalid, so it never reached the DLQ.", o.Name)
		case o.Work > 0 && o.Steps[2].Name == "ROLLBACK": // after its SEND and RECEIVE
			return found(1, o, "%s was rolled back, and then shipped all the same. Write return before session.Rollback.", o.Name)
		case o.Work > 0:
			return found(1, o, "%s was shipped although it is invalid. A rollback cannot undo work: validate first.", o.Name)
		case o.State != evidence.Dead:
			return found(1, o, "%s is invalid, and never reached the DLQ.", o.Name)
		default:
			return nil
		}
	})
}

// expressID is a dead letter that is valid, and must not be "repaired".
const expressID = "job-3"

func playReplay(ctx context.Context, t *trial) error {
	if err := t.prepare(ctx, "policy set --max-attempts 1", "s06 produce --count 2 --id job", "s06 consume --count 2 --no-ack",
		"s06 browse --target dlq --wait-for 2"); err != nil {
		return err
	}
	broker, err := t.connect(ctx)
	if err != nil {
		return err
	}
	defer broker.Close()
	dlq, express := t.lane().Queue(order.DLQ), messaging.NewMessage(order.New(expressID, 3, order.Express))
	if err := broker.Send(messaging.Outgoing{Message: express, Queue: dlq})(); err != nil {
		return err
	}
	seen, err := t.work(ctx, dlq, always("exercise dead-letters --part replay"))
	if err != nil {
		return err
	}
	sent, err := broker.List(ctx, t.lane().Queue(order.Orders), messaging.ReadyBodies)
	if err != nil {
		return err
	}
	return seen.each(func(o *evidence.Order) error {
		copies := slices.DeleteFunc(slices.Clone(sent.Ready), func(m messaging.Stored) bool { return m.Label(order.BusinessID) != o.BusinessID })
		return judgeReplayed(o, copies)
	})
}

func judgeReplayed(o *evidence.Order, copies []messaging.Stored) error {
	switch {
	case len(copies) == 0 && o.State == evidence.Dead:
		return found(1, o, "%s is still in the DLQ: its replay was never committed.", o.Name)
	case len(copies) == 0:
		return found(1, o, "%s was lost: its dead letter was committed with no new send in that transaction. Send before you commit.", o.Name)
	case len(copies) > 1:
		return found(1, o, "%s was sent back %d times, and would be shipped as often.", o.Name, len(copies))
	}
	header, body := copies[0].Headers[order.PriorityClass], copies[0].Field(order.PriorityClass)
	if o.BusinessID == expressID && (header != order.Express || body != order.Express) {
		return found(0, o, "%s was a valid express order, and your repair changed it. Repair only what Validate refuses.", o.Name)
	} else if copies[0].Valid() {
		return nil
	}
	what := "was sent back still invalid"
	if body == order.Standard {
		what = "was repaired in its body only"
	} else if header == order.Standard {
		what = "was repaired in its header only"
	}
	return found(2, o, "%s %s: priorityClass is %q in the header and %q in the body.", o.Name, what, header, body)
}

func playBatch(ctx context.Context, t *trial) error {
	if err := t.prepare(ctx, roomyPolicy, "s06 produce --count 3 --id job"); err != nil {
		return err
	}
	seen, err := t.work(ctx, t.lane().Queue(order.Orders), always("exercise ack-modes"))
	if err != nil {
		return err
	}
	return seen.each(func(o *evidence.Order) error {
		switch {
		case o.Name == spoiled && logged(o, "ACK"):
			return found(2, o, "%s was acknowledged although its work failed, so it is lost.", o.Name)
		case o.Name == spoiled:
			return nil
		case o.State == evidence.Dead && o.Work == 0:
			return found(2, o, "%s is good, but was never worked on, and ended in the DLQ. Carry on after a failure.", o.Name)
		default:
			return t.judgeGood(o, "acknowledged", 2)
		}
	})
}

func playOnceOnly(ctx context.Context, t *trial) error {
	if err := t.prepare(ctx, roomyPolicy, "s09 produce --count 3 --duplicate --declined 2 --id job"); err != nil {
		return err
	}
	seen, err := t.work(ctx, t.lane().Queue(order.Orders), func(first bool, _ time.Duration) string {
		if first {
			return "exercise once-only --fail-first 2" // Two, so that order-1's second copy cannot hide a mistake.
		}
		return "exercise once-only"
	})
	if err != nil {
		return err
	}
	return seen.each(func(o *evidence.Order) error {
		reported := logged(o, "REPORT")
		switch {
		case o.Doubled() && t.Trial == Crash:
			return found(1, o, "%s was charged %d times: after the crash, the new worker did not know of the first charge.", o.Name, o.Work)
		case o.Doubled():
			return found(1, o, "%s was charged %d times: it was sent twice, with one business ID and two message IDs.", o.Name, o.Work)
		case o.Name == spoiled && o.State == evidence.Dead:
			return found(2, o, "%s was retried until it reached the DLQ, although no retry can mend a declined card. "+
				"Report it and commit: a rollback drops the notice.", o.Name)
		case o.Name == spoiled && o.State != evidence.Reported:
			return found(2, o, "%s's card was declined, and nobody was told: it was committed with no notice.", o.Name)
		case o.Name == spoiled:
			return nil
		case reported:
			return found(2, o, "%s was reported, although its fault would have passed. Roll such an order back.", o.Name)
		case o.Work == 0 && logged(o, "WORK"):
			return found(1, o, "%s was never charged: its key is the same as another order's.", o.Name)
		default:
			return t.judgeGood(o, "committed", 2)
		}
	})
}
