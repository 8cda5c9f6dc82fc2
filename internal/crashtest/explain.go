package crashtest

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/shop/evidence"
)

// explain says why a worker broke its promise, in words that follow the order's name.
func (c *campaign) explain(ctx context.Context, w *wave, o *sentOrder, f Fate, problem Problem) (string, error) {
	switch problem {
	case InvalidWorked:
		story, err := c.Story(ctx, o.ID)
		return whyInvalidWorked(o, story), err
	case Misreported:
		return " got a notice, although it is valid." + OnlyForDeclined, nil
	case Doubled:
		return fmt.Sprintf(" took effect %d times. %s", f.Effects, c.whyDoubled(w, o, f)), nil
	case Unreported:
		return "'s card was declined (402), and nobody was told: it left the queue with no notice. " +
				"Send one to LAB_ERROR_QUEUE, with the business ID in its businessId header or its body, before you acknowledge.",
			nil
	case Dead:
		return c.whyDead(ctx, w, o, f)
	default: // Lost. A stuck worker is explained where it stalls.
		story, err := c.Story(ctx, o.ID)
		return " was lost. " + c.whyLost(w, o, story), err
	}
}

func whyInvalidWorked(o *sentOrder, story evidence.Order) string {
	shipped := " was shipped although it is invalid (" + o.Class.Flaw + "). "
	if WorkedAfterRollback(story) {
		return shipped + "The worker gave it back, and then went on to the work. " +
			"A rollback does not leave the method: write return after it."
	}
	return shipped + "The shop ships whatever it is given: validate first."
}

func explainUntried(w *wave) *Finding {
	text := w.victim.Name + " was finished, but the moment for the fault " + w.fault.point + " never came, " +
		"so the promise is not shown to hold. The worker wrote nothing to the broker after the effect was there: " +
		"it acknowledges automatically, or too early. " +
		"If it stores an order first and works later, have --effects list the stored orders."
	return &Finding{Problem: Untried, Text: text, About: w.victim.ID}
}

func (c *campaign) whyDoubled(w *wave, o *sentOrder, f Fate) string {
	cure := " Send the business ID as the Idempotency-Key."
	if c.Effects != "" {
		cure = " Store the business ID under a unique key, in the same transaction as the effect."
	} else if c.shop.Visits(o.ID).Keyed {
		cure = " Its Idempotency-Key differed between the calls: use the business ID."
	}
	switch {
	case f.Effects > o.Sends+f.Faults:
		return "No fault explains that: the worker repeats its work, or gives back orders that it has finished."
	case o.Sends > 1:
		return "It was sent twice, with one business ID and two message IDs." + cure
	case w.Trial == Crash:
		return "The worker was killed after the effect, before the broker had its acknowledgement, so the order came again." +
			cure
	default:
		return "Its work was done, but it went back to the broker unacknowledged, so it came again." + cure
	}
}

func (c *campaign) whyLost(w *wave, o *sentOrder, story evidence.Order) string {
	const giveBack = " Give it back instead: roll back or, over STOMP, disconnect."
	visits := c.shop.Visits(o.ID)
	switch {
	case discardedByNack(story):
		return "The worker sent a NACK, and on Artemis a STOMP NACK discards the message. " +
			"To have it retried, disconnect instead."
	case o.Kind == Invalid:
		return "It is invalid (" + o.Class.Flaw + "), and belongs in the DLQ; but it was acknowledged: " +
			"on receipt, by the worker, or along with a later one." + giveBack
	case visits.Status == http.StatusOK:
		return "The shop took it for a repeat, because another order had used its Idempotency-Key. Use the whole business ID."
	case w.Trial == Crash && w.struck.Load():
		return "The broker had its acknowledgement before the work took effect, and the worker was killed in between. " +
			"Acknowledge only after the work: not automatically on receipt, and not while another thread still works. " +
			"Nor mark an order as seen before it is done."
	case visits.Status == http.StatusServiceUnavailable:
		return "The shop answered 503, so nothing had happened; " +
			"but the order was acknowledged, by itself or along with a later one." + giveBack
	case c.Effects != "":
		return "It was acknowledged, but no line from --effects holds its business ID."
	case c.shop.Stray() != "":
		return "It was acknowledged, and no call to the shop held its business ID. One that held none was " + c.shop.Stray() +
			"."
	default:
		return "It was acknowledged, but the shop was never called for it. " +
			"If the worker's effect is in a database of its own, use --promise with --effects."
	}
}

func (c *campaign) whyDead(ctx context.Context, w *wave, o *sentOrder, f Fate) (string, error) {
	const dead = " ended in the DLQ, although nothing is wrong with it. "
	switch visits := c.shop.Visits(o.ID); {
	case o.Kind == Declined && visits.Calls > 0:
		return " ended in the DLQ, although no retry can mend a declined card. " +
			"On a 402, send a notice to LAB_ERROR_QUEUE, and acknowledge.", nil
	case visits.Status == http.StatusServiceUnavailable:
		return dead + "The shop's 503 was a passing fault, and the next call would have succeeded.", nil
	case c.Promise.Invalid && w.Trial == Clean:
		if alone, err := c.survivesAlone(ctx, o); alone || err != nil {
			return dead + "Sent by itself, such an order is shipped. " +
				"This one was in the worker's hands beside one that failed, and the worker's " +
				"way of failing one charges an attempt to all that it holds, prefetched neighbours included. " +
				"Take one message at a time, or fail only that one.", err
		}
	}
	if f.Effects > 0 {
		return dead + "Its work took effect, but it was never acknowledged, so it came back until its attempts ran out.", nil
	}
	return dead + "The worker gave it back, or exited, on every attempt, and its work never took effect.", nil
}

// survivesAlone tells a worker that rejects an order from one that only fails its neighbours, by sending its like
// alone.
func (c *campaign) survivesAlone(ctx context.Context, o *sentOrder) (bool, error) {
	like, err := c.sendAlone(ctx, o.Order)
	if err != nil {
		return false, err
	}
	fates, err := c.fates(ctx)
	return err == nil && c.Promise.Judge(like, fates[like.ID]) == "", err
}

func (c *campaign) explainStall(limit time.Duration) *Finding {
	switch s := &c.observed; {
	case !c.connected():
		return Found(Stuck, 0, "The worker never connected to the broker within %v. It must use LAB_HOST and LAB_PORT; "+
			"if it is only slow to start, raise --start-timeout.%s", limit, c.jmsHint())
	case !s.subscribed:
		return Found(Stuck, 0, "The worker connected, but took no message: within %v it did not subscribe to LAB_QUEUE. "+
			"Check that it logs in with LAB_USER and LAB_PASSWORD.%s", limit, c.jmsHint())
	case s.counts.Delivering > 0:
		return Found(Stuck, 0, "The worker holds %d order(s), and for %v has neither acknowledged one nor given it back. "+
			"It hangs, or retries without end, or leaves a failed order unacknowledged while it stays connected. "+
			"If it is only slow, raise --timeout.",
			s.counts.Delivering, limit)
	default:
		return Found(Stuck, 0,
			"For %v the queue has not become shorter: the worker takes no message, or sends copies back to it.", limit)
	}
}

func (c *campaign) explainExits(code int) *Finding {
	if c.observed.falseStarts > 0 {
		return Found(Stuck, 0,
			"The worker exited at once, %d times in a row, and never connected to the broker. Its last exit code was %d.%s",
			c.observed.falseStarts, code, c.jmsHint())
	}
	return Found(Stuck, 0,
		"The worker connected and then exited, %d times in a row, without finishing an order. Its last exit code was %d.%s",
		c.observed.idleExits, code, c.jmsHint())
}

func (c *campaign) jmsHint() string {
	if driver.Of(c.Broker).Can(driver.JMS) || c.observed.answered > 0 {
		return ""
	}
	able := driver.With(driver.JMS)
	return " If it uses JMS, it needs " + able.Title + ": add --engine " + able.Name + "."
}

func discardedByNack(story evidence.Order) bool {
	return slices.ContainsFunc(story.Steps, func(step evidence.OrderStep) bool {
		return event.As[event.Ack](step.Event).Nack
	})
}

// OnlyForDeclined ends the explanation of a needless notice.
const OnlyForDeclined = " A notice is only for a declined card."

// WhyRetried follows the name of an order that was given back for nothing.
func WhyRetried(o *Order) string {
	if o.Kind == Declined {
		return " was given back, although no retry can mend a declined card. Report it at once."
	}
	return " was given back although nothing was wrong with it. That spends an attempt which a real fault may need."
}
