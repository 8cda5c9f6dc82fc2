package check

import (
	"context"
	"slices"
	"time"

	"acklab/internal/broker/trace"
	"acklab/internal/crashtest"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/httpshop"
	"acklab/internal/shop/order"
)

const (
	// clockSlack allows for a client that reads its clock once for the timestamp, and again for the expiry.
	clockSlack = 50 * time.Millisecond
	// transitSlack allows for a message with no timestamp, whose life is timed only from its arrival.
	transitSlack = 500 * time.Millisecond
	// arrivalTime is for a send that nobody confirmed, and for a message on its way to the expiry queue.
	arrivalTime = 5 * time.Second
)

// seenSend is a program's send, as the broker holds its message.
type seenSend struct {
	event.Send
	timedFromArrival bool
}

// mayLive says whether the program can have asked for that time to live.
func (s seenSend) mayLive(life time.Duration) bool {
	least := life - clockSlack
	if s.timedFromArrival {
		least = life - transitSlack
	}
	return least <= s.TimeToLive && s.TimeToLive <= life+clockSlack
}

func runProducer(ctx context.Context, scene crashtest.Scene, program crashtest.Program, _ ExerciseOptions) error {
	_, err := produce(ctx, scene, program)
	return err
}

// produce runs the program to its end. It shows and returns the sends.
func produce(ctx context.Context, scene crashtest.Scene, program crashtest.Program) (sends []seenSend, err error) {
	earlier, err := heldMessages(ctx, scene)
	if err != nil {
		return nil, err
	}
	noWork := httpshop.Config{Emit: scene.Emit, Find: func(string, []byte) []httpshop.Order { return nil }}
	guest, err := crashtest.Host(scene, program, noWork, nil)
	if err != nil {
		return nil, err
	}
	defer guest.Close()
	if err := guest.Start(); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(program.StartTimeout)
	if err := await(ctx, guest, func() (bool, error) { return time.Now().After(deadline), nil }); err != nil {
		return nil, err
	}
	if ended, _, code := guest.Ended(); !ended {
		return nil, stuck(guest, "Your program had not ended after %v. Send both messages, and close the connection.",
			program.StartTimeout)
	} else if code != 0 {
		return nil, stuck(guest, "Your program ended with code %d.", code)
	}
	_, err = wire.Poll(ctx, arrivalTime, func() (complete bool, err error) {
		sends, complete, err = sendsSince(ctx, scene, earlier)
		return complete && len(sends) >= 2, err
	})
	for _, send := range sends {
		scene.Show(event.Of(send.Send))
	}
	return sends, err
}

// heldMessages are those on the orders queue, and those that have expired there.
func heldMessages(ctx context.Context, scene crashtest.Scene) (held []messaging.Stored, err error) {
	for _, target := range []order.Target{order.Orders, order.Expiry} {
		listing, err := scene.Broker.List(ctx, scene.Lane.Queue(target), messaging.AllHeaders)
		if err != nil {
			return nil, err
		}
		for _, m := range slices.Concat(listing.Ready, listing.NotReady) {
			if !slices.ContainsFunc(held, sameMessage(m)) {
				held = append(held, m)
			}
		}
	}
	return held, nil
}

func sameMessage(m messaging.Stored) func(messaging.Stored) bool {
	return func(other messaging.Stored) bool {
		return m.ID == other.ID && m.Sent.Equal(other.Sent) && m.Label(order.BusinessID) == other.Label(order.BusinessID)
	}
}

// sendsSince is not complete while the trace lacks one that has expired: the message itself has lost that time.
func sendsSince(
	ctx context.Context, scene crashtest.Scene, earlier []messaging.Stored,
) (sends []seenSend, complete bool, err error) {
	held, err := heldMessages(ctx, scene)
	traced := map[string]trace.Record{}
	reader := trace.Reader{Dir: scene.Home.Trace(), QueuePrefix: scene.Lane.Queue(order.Orders)}
	_ = reader.Read(func(r trace.Record) { // Only a broker of the home's own has a trace.
		if r.Kind == trace.Sent {
			traced[r.BusinessID] = r
		}
	})
	slices.SortStableFunc(held, func(a, b messaging.Stored) int { return a.Sent.Compare(b.Sent) })
	complete = true
	for _, m := range slices.DeleteFunc(held, func(m messaging.Stored) bool {
		return slices.ContainsFunc(earlier, sameMessage(m))
	}) {
		arrival, isTraced := traced[m.Label(order.BusinessID)]
		complete = complete && isTraced
		if m.Expires.IsZero() && arrival.Expires > 0 {
			m.Expires = time.UnixMilli(arrival.Expires)
		}
		send := seenSend{Send: order.Sent(m.Message).(event.Send), timedFromArrival: m.Sent.IsZero()}
		if send.timedFromArrival {
			m.Sent = arrival.Time
		}
		if !m.Expires.IsZero() && !m.Sent.IsZero() {
			send.TimeToLive = max(m.Expires.Sub(m.Sent).Truncate(time.Millisecond), time.Millisecond)
		}
		sends = append(sends, send)
	}
	return sends, complete, err
}

func playProducer(ctx context.Context, t *trial) error {
	if err := t.Allow(ctx, crashtest.Attempts); err != nil {
		return err
	}
	both, err := t.produceBoth(ctx)
	if err != nil {
		return err
	}
	if t.Trial == crashtest.Crash {
		return t.crashTheBroker(ctx)
	}
	// A busy machine can hold a client up between its two readings. A wrong time to live is wrong every time.
	const remeasurements, longestPause = 2, time.Second
	isNearMiss := func(quote seenSend) bool {
		return !quote.mayLive(quoteLife) && (quote.TimeToLive-quoteLife).Abs() < longestPause
	}
	for again := 0; again < remeasurements && isNearMiss(both[1]); again++ {
		if both, err = t.produceBoth(ctx); err != nil {
			return err
		}
	}
	if both[1].mayLive(quoteLife) {
		both[1].TimeToLive = quoteLife
	}
	return t.judgeOptions(ctx, both[0].Send, both[1].Send)
}

// produceBoth runs the program, and returns its order and its quote.
func (t *trial) produceBoth(ctx context.Context) (both [2]seenSend, err error) {
	var sends []seenSend
	if err := t.inScene(evidence.Shop, func(scene crashtest.Scene) (err error) {
		sends, err = produce(ctx, scene, t.program)
		return err
	}); err != nil {
		return both, err
	}
	for i, id := range []string{theOrder, theQuote} {
		own := slices.DeleteFunc(slices.Clone(sends), func(send seenSend) bool { return send.BusinessID != id })
		if len(own) != 1 {
			return both, crashtest.Found(crashtest.Settings, 0,
				"The queue got %d messages with the businessId %s. Send exactly one, and commit it if the session is "+
					"transacted.", len(own), id)
		}
		both[i] = own[0]
	}
	return both, nil
}
