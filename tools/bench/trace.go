package main

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/protocol"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

// foreignLoad is a plain STOMP client that sends orders, then takes and acknowledges them.
type foreignLoad struct {
	name       string
	count      int
	window     int // frames for each receipt that it awaits
	persistent bool
}

// measureTrace gives the share of its rate that the trace costs a broker. A sample is many short runs with and
// without the header that keeps them out of the trace, in an order that favours neither.
func measureTrace(ctx context.Context, r *rig) ([]row, error) {
	brokers, err := r.startWarm(ctx)
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, load := range []foreignLoad{
		{"Cost of the trace, one at a time", r.batch / 32, 1, true},
		{"Cost of the trace, 100 at a time", r.batch / 5, 100, true},
		{"Cost of the trace, 100 at a time, not persistent", r.batch / 2, 100, false},
	} {
		taken, err := r.sample(func(engine string) (float64, error) {
			took := map[bool]series{}
			for _, traced := range slices.Repeat([]bool{true, false, false, true}, 10) {
				run, err := load.run(ctx, brokers[engine], traced)
				if err != nil {
					return 0, err
				}
				took[traced] = append(took[traced], milliseconds(run))
			}
			return 100 * (1 - took[false].median()/took[true].median()), nil
		})
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{name: load.name, unit: "% of the rate", byEngine: taken, target: builtinAtMost(10)})
	}
	return rows, nil
}

func (l foreignLoad) run(ctx context.Context, b *broker, traced bool) (time.Duration, error) {
	endpoint, err := b.box.Endpoint()
	if err != nil {
		return 0, err
	}
	conn, err := stomp.Dial(ctx, endpoint)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	queue, logged := benchLane.Queue(order.Orders), strconv.FormatBool(!traced)
	sample := messaging.NewMessage(order.New("0123ABCD-1000", 1000, order.Standard))
	began := time.Now()
	err = l.each(conn, func() (*frame.Frame, error) {
		send := frame.New(frame.SEND, frame.Destination, queue, "destination-type", "ANYCAST", protocol.Logged, logged,
			stomp.HeaderPersistent, strconv.FormatBool(l.persistent), stomp.HeaderMessageID, sample.ID)
		for key, value := range sample.Headers {
			send.Header.Add(key, value)
		}
		send.Body = sample.Body
		return send, nil
	})
	if err != nil {
		return 0, err
	}
	inbox := conn.NewInbox()
	err = conn.Do(inbox.Subscribe(queue, frame.Ack, frame.AckClientIndividual, "subscription-type", "ANYCAST",
		protocol.Logged, logged,
		protocol.Prefetch, strconv.Itoa(l.window), "consumer-window-size", "-1"))
	if err != nil {
		return 0, err
	}
	err = l.each(conn, func() (*frame.Frame, error) {
		message, err := inbox.Next(ctx, time.Minute)
		if err != nil {
			return nil, err
		}
		return frame.New(frame.ACK, frame.Id, message.Header.Get(frame.Ack)), nil
	})
	if err != nil {
		return 0, err
	}
	return time.Since(began), conn.Do(inbox.Unsubscribe())
}

// each writes a frame for each order, a window at a time.
func (l foreignLoad) each(conn *stomp.Conn, next func() (*frame.Frame, error)) (err error) {
	for left := l.count; left > 0 && err == nil; left -= l.window {
		frames := make([]*frame.Frame, min(left, l.window))
		for i := range frames {
			if frames[i], err = next(); err != nil {
				return err
			}
		}
		err = conn.Do(frames...)
	}
	return err
}
