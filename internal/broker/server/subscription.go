package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/protocol"
	"acklab/internal/broker/queue"
	"acklab/internal/event"
	"acklab/internal/order"
	"acklab/internal/stomp"
)

const (
	defaultPrefetch = 100
	mostPrefetch    = 10_000
)

type subscription struct {
	queue.Consumer
	client          *client
	id, destination string
	cumulative      bool // ack:client
}

func (c *client) subscribe(f *frame.Frame) error {
	id, err := required(f, frame.Id)
	switch {
	case err != nil:
		return err
	case c.subscriptions[id] != nil:
		return fmt.Errorf("the subscription ID %.40q is already in use", id)
	case len(c.subscriptions) >= c.Limits.Subscriptions:
		return fmt.Errorf("subscription limit: a connection may have at most %d", c.Limits.Subscriptions)
	}
	sub := &subscription{client: c, id: id, destination: f.Header.Get(frame.Destination)}
	sub.Consumer = queue.Consumer{Credit: defaultPrefetch, Auto: true, Owner: sub}
	if sub.Queue, err = destination(f); err != nil {
		return err
	}
	for i := f.Header.Len() - 1; i >= 0; i-- {
		if err := sub.read(f.Header.GetAt(i)); err != nil {
			return err
		}
	}
	switch {
	case sub.Queue == protocol.AdminQueue:
		c.adminReplies = id
	case f.Header.Get(protocol.Browser) == "true":
		sub.browse(f.Header.Get(protocol.AllStates) == "true", f.Header.Get(protocol.NoBodies) != "true")
	default:
		if err := c.roomForQueue(sub.Queue); err != nil {
			return err
		}
		c.machine.Subscribe(&sub.Consumer)
	}
	c.subscriptions[id] = sub
	return nil
}

// read applies one header. Every header of a SUBSCRIBE asks for something, so an unknown one is refused.
func (sub *subscription) read(key, value string) (err error) {
	number := func(most int) (int, error) {
		if n, err := strconv.Atoi(value); err == nil && n >= 1 && n <= most {
			return n, nil
		}
		return 0, fmt.Errorf("%s must be from 1 to %d", key, most)
	}
	switch key {
	case frame.Ack:
		sub.Auto, sub.cumulative = value == frame.AckAuto, value == frame.AckClient
		if !sub.Auto && !sub.cumulative && value != frame.AckClientIndividual {
			err = fmt.Errorf("ack must be auto, client or client-individual, not %.40q", value)
		}
	case protocol.Prefetch, "activemq.prefetchSize":
		sub.Credit, err = number(mostPrefetch)
	case protocol.Limit:
		sub.Limit, err = number(1 << 30)
	case protocol.BusinessID:
		sub.BusinessID = value
	case frame.Id, frame.Destination, frame.Receipt, frame.ContentLength, protocol.Browser, protocol.AllStates, protocol.NoBodies:
	default:
		if key != "subscription-type" || value != "ANYCAST" {
			err = unsupported(key)
		}
	}
	return err
}

func (c *client) unsubscribe(f *frame.Frame) error {
	id := f.Header.Get(frame.Id)
	sub := c.subscriptions[id]
	if sub == nil {
		return fmt.Errorf("this connection has no subscription %.40q", id)
	}
	for _, held := range sub.Held() {
		delete(c.holding, held)
	}
	c.machine.Unsubscribe(&sub.Consumer)
	delete(c.subscriptions, id)
	if id == c.adminReplies {
		c.adminReplies = ""
	}
	return nil
}

// deliver runs once the delivery is on disk, so that no restart can forget the attempt.
func (sub *subscription) deliver(m queue.Message) {
	c, item := sub.client, output{frame: sub.messageFrame(m, true)}
	if sub.Auto {
		// With no ACK to pace it, the socket does.
		item.then = func() { c.post(func() { c.machine.Grant(&sub.Consumer) }) }
	} else {
		item.frame.Header.Add(frame.Ack, strconv.FormatInt(m.ID, 10))
		c.holding[m.ID] = sub
	}
	c.out.add(item)
}

func (sub *subscription) messageFrame(m queue.Message, withBody bool) *frame.Frame {
	var expires int64
	if !m.Expires.IsZero() {
		expires = m.Expires.UnixMilli()
	}
	f := frame.New(frame.MESSAGE,
		frame.Subscription, sub.id, frame.Destination, sub.destination, frame.MessageId, strconv.FormatInt(m.ID, 10),
		stomp.HeaderRedelivered, strconv.FormatBool(m.Failures > 0), stomp.HeaderDeliveryCount, strconv.Itoa(m.Failures+1),
		stomp.HeaderPersistent, strconv.FormatBool(m.Persistent), stomp.HeaderPriority, strconv.Itoa(m.Priority),
		stomp.HeaderTimestamp, strconv.FormatInt(m.Sent.UnixMilli(), 10), stomp.HeaderExpires, strconv.FormatInt(expires, 10))
	if m.From != "" {
		f.Header.Add(protocol.From, m.From)
		f.Header.Add(protocol.OriginID, strconv.FormatInt(m.OriginID, 10))
	}
	for i := 0; i+1 < len(m.Headers); i += 2 {
		if withBody || m.Headers[i] != frame.ContentLength {
			f.Header.Add(m.Headers[i], m.Headers[i+1])
		}
	}
	if withBody {
		f.Body = m.Body
	}
	return f
}

// browse lists the queue as it is at this instant.
func (sub *subscription) browse(allStates, withBodies bool) {
	machine := sub.client.machine
	messages, counts := machine.Browse(sub.Queue, allStates), machine.Counts(sub.Queue)
	sub.client.tell(output{stream: func(write func(*frame.Frame) bool) {
		for _, m := range messages {
			f := sub.messageFrame(m, withBodies)
			if f.Header.Add(protocol.State, string(m.State)); !write(f) {
				return
			}
		}
		end := jsonMessage(sub.id, sub.destination, counts)
		end.Header.Add(protocol.Browser, "end")
		write(end)
	}})
}

func jsonMessage(subscription, destination string, body any) *frame.Frame {
	f := frame.New(frame.MESSAGE, frame.Subscription, subscription, frame.Destination, destination,
		frame.MessageId, "0", frame.ContentType, "application/json")
	f.Body, _ = json.Marshal(body)
	return f
}

func deadLetterEvent(dead queue.DeadLetter) event.Event {
	m := dead.Message
	return event.New("DEAD_LETTER",
		order.BusinessID, cmp.Or(m.Header(order.BusinessID), event.Unknown), order.Name, cmp.Or(m.Header(order.Name), event.Unknown),
		"JMSMessageID", cmp.Or(m.Header(stomp.HeaderMessageID), strconv.FormatInt(m.ID, 10)),
		"queue", m.Queue, "attempts", m.Failures, "to", cmp.Or(dead.To, "discard"))
}
