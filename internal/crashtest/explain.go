package crashtest

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"acklab/internal/event"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// explain says what was seen of an order, in the order in which it happened, and then the likely cause.
func (c *campaign) explain(ctx context.Context, w *wave, o *sentOrder, f Fate, problem Problem) (string, error) {
	story := c.story(o.Order)
	seen := ""
	if c.isThorough() {
		seen = narrate(story) + " "
	}
	var verdict, cause string
	var err error
	switch problem {
	case InvalidWorked:
		return o.Name + whyInvalidWorked(o, story), nil
	case Misreported:
		return o.Name + " got a notice, although it is valid." + OnlyForDeclined, nil
	case Unreported:
		return o.Name + "'s card was declined (402), and nobody was told: it left the queue with no notice. " +
				"Send one to LAB_ERROR_QUEUE, with the business ID in its businessId header or its body, before you acknowledge.",
			nil
	case Doubled:
		verdict, cause = fmt.Sprintf("took effect %d times", f.Effects), c.whyDoubled(w, o, f)
	case Unannounced:
		verdict, cause = "took effect, but no message on "+c.Output+" holds its business ID", whyUnannounced(w, story)
	case Phantom:
		verdict = "never took effect, but a message on " + c.Output + " holds its business ID"
		cause = "Likely the event is published before the work is certain. Publish it afterwards, or from an outbox."
	case Dead:
		verdict, cause, err = c.whyDead(ctx, w, o, f)
	default: // Lost. A stuck worker is explained where it stalls.
		verdict, cause = "was lost", c.whyLost(w, o, f, story)
		if f.Effects > 0 {
			verdict = "was lost, half done: it has no effect at " + f.Unreached + ", which every clean order has"
		}
	}
	return o.Name + " " + verdict + ". " + seen + cause, err
}

func explainUntried(w *wave) *Finding {
	text := w.victim.Name + " was finished, but the moment for the fault " + w.fault.point + " never came, " +
		"so the promise is not shown to hold. "
	if w.fault.onBroker == nil {
		text += "It did not take the steps that the clean orders took."
	} else {
		text += "The worker wrote nothing to the broker after the effect was there: " +
			"it acknowledges automatically, or too early. " +
			"If it stores an order first and works later, say so with --settle; or have --effects list the stored orders."
	}
	return &Finding{Problem: Untried, Text: text, About: w.victim.ID}
}

func (w *wave) trial() string {
	if w.fault == nil || !w.hasBegun() {
		return Clean
	}
	return w.fault.trial
}

func whyUnannounced(w *wave, story evidence.Order) string {
	if w.trial() == Clean {
		return "No fault had struck. Check that --output names a queue, and that its messages hold the ID. " +
			"If they only come later, raise --settle."
	}
	if w.fault.point == eventDropped && !cameBack(story) {
		return "Likely the order is acknowledged, or its outbox row is marked, before the broker has confirmed the event. " +
			"Wait for that first."
	}
	if cameBack(story) {
		return "Likely the event is published only when the work is new, so the redelivery skipped it. " +
			"Publish on every delivery, or from an outbox."
	}
	return "Likely the event is published after the acknowledgement, or is not persistent. " +
		"Publish it first, or from an outbox."
}

func (c *campaign) whyDoubled(w *wave, o *sentOrder, f Fate) string {
	cure := " Send the business ID as the Idempotency-Key."
	if visits := c.shop.Visits(o.ID); visits.Effects < f.Effects {
		cure = " Store the business ID under a unique key, in the same transaction as the effect."
	} else if visits.Keyed {
		cure = " Its Idempotency-Key differed between the calls: use the business ID."
	}
	switch trial := w.trial(); {
	case f.Effects > o.Sends+f.Faults && w.isClean && c.Effects != "":
		return "No fault explains that: the worker repeats its work, or --effects prints several lines for one effect."
	case f.Effects > o.Sends+f.Faults:
		return "No fault explains that: the worker repeats its work, or gives back orders that it has finished."
	case trial == Race:
		return "Two copies were in hand at once. Likely each looked for the order, found nothing, and did the work." + cure
	case o.Sends > 1:
		return "It was sent twice, with one business ID and two message IDs." + cure
	case trial == Crash || trial == Storm:
		return "The worker was killed after the effect, before the broker had its acknowledgement, so the order came again." +
			cure
	case trial == FailingWork && w.moment == answer:
		return "The step had taken effect when its answer was lost, and the worker did the work again." + cure
	default:
		return "Its work was done, but it went back to the broker unacknowledged, so it came again." + cure
	}
}

const giveBack = " Give it back instead: roll back, requeue or, over STOMP, disconnect."

func (c *campaign) whyLost(w *wave, o *sentOrder, f Fate, story evidence.Order) string {
	visits := c.shop.Visits(o.ID)
	dropped := ""
	if c.leased != nil && (w.trial() != Clean || !Logged(story, event.Receive{})) {
		dropped = c.leased.WhyDropped(o.ID)
	}
	switch {
	case dropped != "":
		return event.Printable(dropped)
	case discardedByNack(story):
		return "The worker sent a NACK, and on Artemis a STOMP NACK discards the message. " +
			"To have it retried, disconnect instead."
	case o.Kind == Invalid:
		return "It is invalid (" + o.Class.Flaw + "), and belongs in the DLQ; but it was acknowledged: " +
			"on receipt, by the worker, or along with a later one." + giveBack
	case wasRejected(story) && w.trial() == Clean:
		return "The worker rejected it with no fault. " + c.mayNotBeItsKind()
	case visits.Status == http.StatusOK && visits.Effects == 0:
		return "The shop took it for a repeat, because another order had used its Idempotency-Key. Use the whole business ID."
	case w.trial() == Outage && c.leased != nil && o.namedOn == "":
		return whyLostToFault(w, o, story) + " If it published the order instead, that led to no queue that kept it."
	case w.trial() != Clean:
		return whyLostToFault(w, o, story)
	case c.rejectsEverything(w):
		return "No order had any effect. " + c.mayNotBeItsKind() + c.whereEffectsShow()
	case f.Unreached == listedByEffects:
		return "It was acknowledged, but no line from --effects holds its business ID."
	case c.shop.Stray() != "":
		return "It was acknowledged, and no call to the shop held its business ID. One that held none was " + c.shop.Stray() +
			"."
	case visits.Calls > 0:
		return "It was acknowledged with no fault, and before all of its work was done."
	default:
		return "It was acknowledged, but the shop was never called for it. " + c.whereEffectsShow()
	}
}

func (c *campaign) whereEffectsShow() string {
	switch {
	case c.Effects != "":
		return "Or else no line from --effects holds a business ID."
	case c.shop.Stray() != "":
		return "No call to the shop held a business ID; one was " + c.shop.Stray() + "."
	default:
		return "If the worker's effect is in a database of its own, use --promise with --effects."
	}
}

func whyLostToFault(w *wave, o *sentOrder, story evidence.Order) string {
	const markedEarly = "It came again, and was acknowledged with its work undone. Likely the worker took it for done: " +
		"it marks an order as seen, or goes by an earlier step or the redelivered flag, before all of the work is certain. " +
		"Store the mark in the same transaction as the effect, or repeat every step under an idempotency key."
	const ackedEarly = "The broker had its acknowledgement before the work took effect, " +
		"and the worker was killed in between. " +
		"Acknowledge only after the work: not automatically on receipt, and not while another thread still works."
	switch trial := w.trial(); {
	case trial == Outage && o.Order == w.victim && o.namedOn != "":
		return "The worker gave up, and acknowledged it. A message on " + event.Printable(o.namedOn) + " holds its ID, " +
			"but not its body, so the order cannot be replayed from there. Park the whole order, or give it back."
	case trial == Outage && o.Order == w.victim:
		return "The worker gave up, and acknowledged it. Once its own retries are spent, it must give the order back, " +
			"so that it waits in the DLQ."
	case cameBack(story) && trial == Storm: // Its kills go on, so one may have struck the last delivery too.
		return markedEarly + " A storm's many kills allow a second cause. " + ackedEarly
	case cameBack(story):
		return markedEarly
	case trial == Crash && w.fault.point == children:
		return "Likely the parent acknowledges once its child has ended, however it ended. Check the child's result first."
	case trial == Crash || trial == Storm:
		return ackedEarly
	case trial == Shutdown:
		return "Likely the worker acknowledges what it has in hand as it shuts down, finished or not. " +
			"Finish it first, or leave it unacknowledged."
	case trial == FailingWork && w.at.atShop && w.moment == request:
		return "The shop answered 503, so nothing had happened; " +
			"but the order was acknowledged, by itself or along with a later one." + giveBack
	case trial == FailingWork || trial == Hang:
		return "Likely the worker swallows the error, or its own retry takes the order for done." + giveBack
	default:
		return "It was acknowledged, by itself or along with another, though its work was never done."
	}
}

// rejectsEverything is true of a service with which no order of the first wave got anywhere.
func (c *campaign) rejectsEverything(w *wave) bool {
	return w.isClean && c.isThorough() && !c.anyEffect
}

func (c *campaign) mayNotBeItsKind() string {
	return "The message may not be its kind: give it one like its producer's, with --body, --header and --id. "
}

func (c *campaign) whyDead(ctx context.Context, w *wave, o *sentOrder, f Fate) (verdict, cause string, err error) {
	const dead = "ended in the DLQ, although nothing is wrong with it"
	switch visits := c.shop.Visits(o.ID); {
	case o.parkedOn != "" && o.parkedOn != c.queue(order.DLQ) && !c.rejectsEverything(w):
		return "was parked on " + event.Printable(o.parkedOn) + ", although nothing is wrong with it",
			"Another try would have succeeded. Retry an order, or give it back, before you park it.", nil
	case w.followsOutage:
		return dead, "It was sent once an outage was over, and failed for a minute all the same. " +
			"Likely the worker goes on using the connection that broke.", nil
	case o.Kind == Declined && visits.Calls > 0:
		return "ended in the DLQ, although no retry can mend a declined card",
			"On a 402, send a notice to LAB_ERROR_QUEUE, and acknowledge.", nil
	case c.rejectsEverything(w):
		return "ended in the DLQ", "No order had any effect. " + c.mayNotBeItsKind(), nil
	case visits.Status == http.StatusServiceUnavailable:
		return dead, "The shop's 503 was a passing fault, and the next call would have succeeded.", nil
	case w.fault != nil && w.fault.trial == PoisonTrial:
		return dead, "It was sent beside a message that cannot be parsed. " + failsNeighbours, nil
	case c.Promise.Invalid && w.isClean:
		if alone, err := c.survivesAlone(ctx, o); alone || err != nil {
			return dead, "Sent by itself, such an order is shipped. " +
				"This one was in the worker's hands beside one that failed. " + failsNeighbours, err
		}
	}
	switch {
	case wasRejected(c.story(o.Order)):
		return dead, "The worker rejected it with no requeue, and another try would have succeeded. " +
			"Retry an order, or requeue it, before you reject it.", nil
	case f.Effects > 0:
		return dead, "Its work took effect, but it was never acknowledged, so it came back until its attempts ran out.", nil
	case w.trial() == FailingWork:
		return dead, "The step failed only once. Likely the worker goes on using the connection that broke.", nil
	default:
		return dead, "The worker gave it back, or exited, on every attempt, and its work never took effect.", nil
	}
}

const failsNeighbours = "The worker's way of failing one charges an attempt to all that it holds, " +
	"prefetched neighbours included. Take one message at a time, or fail only that one."

func whyInvalidWorked(o *sentOrder, story evidence.Order) string {
	shipped := " was shipped although it is invalid (" + o.Class.Flaw + "). "
	if WorkedAfterRollback(story) {
		return shipped + "The worker gave it back, and then went on to the work. " +
			"A rollback does not leave the method: write return after it."
	}
	return shipped + "The shop ships whatever it is given: validate first."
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

func discardedByNack(story evidence.Order) bool {
	return slices.ContainsFunc(story.Steps, func(step evidence.OrderStep) bool {
		return event.As[event.Ack](step.Event).Nack
	})
}

func wasRejected(story evidence.Order) bool { return slices.ContainsFunc(story.Steps, isRejection) }

// OnlyForDeclined ends the explanation of a needless notice.
const OnlyForDeclined = " A notice is only for a declined card."

// WhyRetried follows the name of an order that was given back for nothing.
func WhyRetried(o *Order) string {
	if o.Kind == Declined {
		return " was given back, although no retry can mend a declined card. Report it at once."
	}
	return " was given back although nothing was wrong with it. That spends an attempt which a real fault may need."
}
