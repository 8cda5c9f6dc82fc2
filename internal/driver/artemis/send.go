package artemis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/remote"
)

// duplicateKey is the header by which Artemis knows a send that it has had before.
const duplicateKey = "_AMQ_DUPL_ID"

// sendsOverAMQP is false only where STOMP loses nothing that matters, or there is no other way.
// The course's workers read plain STOMP. Anybody else's need AMQP, which alone can set a JMSMessageID.
func (a *dialect) sendsOverAMQP(sends ...messaging.Outgoing) (bool, error) {
	typed := slices.ContainsFunc(sends, func(out messaging.Outgoing) bool { return !out.IsPlain() })
	foreign := slices.ContainsFunc(sends, func(out messaging.Outgoing) bool { return !a.isLabs(out.Queue) })
	if a.control != nil && !typed && (!foreign || !a.endpoint.AnyMessage) {
		return false, nil
	}
	ctx := context.Background()
	_, err := a.overAMQP(ctx)
	if !errors.Is(err, errNoAMQP) {
		return true, err
	}
	if typed {
		return false, messaging.Unfit("STOMP cannot carry its types; " + a.amqpAdvice(ctx))
	}
	return false, nil
}

// CheckSize passes any size: Artemis's limit depends on its journal, and shows only in a refusal.
func (a *dialect) CheckSize(out messaging.Outgoing) error {
	_, err := a.sendsOverAMQP(out)
	return err
}

// Without the type, a send to a new name is multicast to nobody and lost.
func sendFrame(out messaging.Outgoing, to route, extra ...string) *frame.Frame {
	out.Queue = to.destination
	out.Sent, out.IDType = time.Time{}, "" // Artemis would take either for a property.
	if out.From != "" {
		extra = append(extra, originalQueue, out.From, originalAddress, out.From)
	}
	if out.Key != "" {
		extra = append(extra, duplicateKey, out.Key)
	}
	return wire.SendFrame(out, append(extra, "destination-type", to.routingType)...)
}

func failed(err error) func() error { return func() error { return err } }

func (a *dialect) Send(out messaging.Outgoing) func() error {
	overAMQP, err := a.sendsOverAMQP(out)
	if err != nil {
		return failed(err)
	}
	if overAMQP {
		return a.sendAMQP(out, nil)
	}
	to, err := a.routeTo(context.Background(), out.Queue)
	if err != nil {
		return failed(err)
	}
	wait := a.control.Request(sendFrame(out, to))
	return func() error { return explainRefusal(wait()) }
}

func (a *dialect) sendAMQP(out messaging.Outgoing, within amqp.Transaction) func() error {
	ctx := context.Background()
	to, err := a.routeTo(ctx, out.Queue)
	if err != nil {
		return failed(err)
	}
	m, err := a.compose(ctx, out, to)
	if err != nil {
		return failed(err)
	}
	return a.sendComposed(m, to, within)
}

func (a *dialect) sendComposed(m amqp.Message, to route, within amqp.Transaction) func() error {
	sender, err := a.sender(context.Background(), to)
	if err != nil {
		return failed(explainRefusal(err))
	}
	wait := sender.Send(m, within)
	return func() error { return explainRefusal(wait(a.endpoint.ReplyTimeout)) }
}

// pipeline starts so many sends, and then awaits them. It says how many were confirmed before the first that was not.
func pipeline(count int, start func(i int) (wait func() error)) (confirmed int, err error) {
	for window := 1; confirmed < count; window = 200 { // The first alone, since a full address makes each wait in vain.
		var waits []func() error
		for i := confirmed; i < min(count, confirmed+window); i++ {
			waits = append(waits, start(i))
		}
		for _, wait := range waits {
			if err := wait(); err != nil {
				return confirmed, err
			}
			confirmed++
		}
	}
	return confirmed, nil
}

// Stage publishes keyed sends at once: outside a transaction a repeat is
// dropped quietly, while inside one it would fail the commit.
func (a *dialect) Stage(sends []messaging.Outgoing) error {
	overAMQP, err := a.sendsOverAMQP(sends...)
	if err != nil {
		return err
	}
	if overAMQP {
		_, err := a.stageAMQP(sends)
		return err
	}
	var frames []*frame.Frame
	for _, out := range sends {
		to, err := a.routeTo(context.Background(), out.Queue)
		if err != nil {
			return err
		}
		if out.Key != "" {
			frames = append(frames, sendFrame(out, to))
			continue
		}
		if !a.staged {
			frames, a.staged = append(frames, wire.TransactionFrame(frame.BEGIN)), true
		}
		frames = append(frames, sendFrame(out, to, frame.Transaction, wire.TransactionID))
	}
	err = explainRefusal(wire.DoInChunks(a.control, frames))
	if len(sends) == 1 && !a.staged {
		return a.blameSize(sends[0], err)
	}
	return err
}

func (a *dialect) stageAMQP(sends []messaging.Outgoing) (confirmed int, err error) {
	return pipeline(len(sends), func(i int) func() error {
		if sends[i].Key != "" {
			return a.sendAMQP(sends[i], nil)
		}
		if err := a.beginAMQP(); err != nil {
			return failed(err)
		}
		return a.sendAMQP(sends[i], a.transaction)
	})
}

func (a *dialect) beginAMQP() (err error) {
	if a.transaction == nil {
		a.transaction, err = a.amqp.Begin(context.Background())
	}
	return err
}

func (a *dialect) endTransaction(commit bool) error {
	var err error
	if open := a.transaction; open != nil && commit {
		err = a.amqp.Commit(open)
	} else if open != nil {
		err = a.amqp.Rollback(open)
	}
	command := frame.ABORT
	if commit && err == nil {
		command = frame.COMMIT
	}
	if a.staged {
		err = cmp.Or(err, a.control.Do(wire.TransactionFrame(command)))
	}
	a.staged, a.transaction = false, nil
	return err
}

// suspectHeaderBytes is far beyond any usual headers. With its default journal, Artemis takes about 250,000.
const suspectHeaderBytes = 32 << 10

// blameSize makes TooLarge of the refusal of a send with huge headers, for which Artemis gives no cause.
// The refusal ended the connection, so it opens another; the deliveries are held elsewhere.
func (a *dialect) blameSize(out messaging.Outgoing, err error) error {
	size := 0
	for key, value := range out.Headers {
		size += len(key) + len(value)
	}
	refusal, _ := errors.AsType[remote.Refusal](err)
	if size < suspectHeaderBytes || !strings.Contains(string(refusal), "AMQ339011") ||
		a.reconnect(context.Background()) != nil {
		return err
	}
	return messaging.TooLarge(fmt.Sprintf("the broker refused it, probably for its %d bytes of headers", size))
}

// explainRefusal rewords the refusals whose own text misleads, or gives no fix.
func explainRefusal(err error) error {
	refusal, refused := errors.AsType[remote.Refusal](err)
	switch {
	case refused && strings.Contains(string(refusal), "AMQ229119"):
		return remote.Refusal("its disk is full (AMQ229119); free some space")
	case refused && strings.Contains(string(refusal), "does not exist"):
		return messaging.MissingQueue{Refusal: refusal}
	default:
		return err
	}
}
