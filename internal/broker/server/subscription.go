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
	cumulative      bool     // ack:client
	listing         *listing // nil unless it is a browser
	unnamed         bool     // its client gave no ID, and expects none back
	logged          bool     // by its client
}

// subscriptionID falls back on the destination for STOMP 1.0, where the ID is optional.
func (c *client) subscriptionID(f *frame.Frame) (string, error) {
	if c.version == stomp.V10 && f.Header.Get(frame.Id) == "" {
		return required(f, frame.Destination)
	}
	return required(f, frame.Id)
}

func (c *client) subscribe(f *frame.Frame) error {
	id, err := c.subscriptionID(f)
	switch {
	case err != nil:
		return err
	case c.subscriptions[id] != nil:
		return fmt.Errorf("the subscription ID %.40q is already in use", id)
	case len(c.subscriptions) >= c.Limits.Subscriptions:
		return fmt.Errorf("subscription limit: a connection may have at most %d", c.Limits.Subscriptions)
	}
	sub := &subscription{
		client: c, id: id, destination: f.Header.Get(frame.Destination), unnamed: f.Header.Get(frame.Id) == "",
	}
	sub.Consumer = queue.Consumer{Credit: defaultPrefetch, Auto: true, Owner: sub}
	to, err := c.address(f, "subscription-type")
	if err != nil {
		return err
	}
	durable := ""
	if to.queue == "" {
		if durable, err = c.durableQueue(f); err != nil {
			return err
		}
	}
	for key, value := range firstHeaders(f) {
		if err := sub.read(key, value); err != nil {
			return err
		}
	}
	switch {
	case to == address{queue: protocol.AdminQueue}:
		c.adminReplies = id
	case f.Header.Get(protocol.Browser) == "true":
		sub.Queue = cmp.Or(to.queue, durable)
		if err := sub.browse(f); err != nil {
			return err
		}
	default:
		if sub.Queue, err = c.openQueue(to, durable); err != nil {
			return err
		}
		c.machine.Subscribe(&sub.Consumer)
	}
	c.subscriptions[id] = sub
	return nil
}

// read applies a header that asks something of the broker.
func (sub *subscription) read(key, value string) (err error) {
	number := func(least int) (int, error) {
		if n, err := strconv.Atoi(value); err == nil && n >= least {
			return n, nil
		}
		return 0, fmt.Errorf("%s must be a whole number, %d or more", key, least)
	}
	var n int
	switch key {
	case frame.Ack:
		sub.Auto, sub.cumulative = value == frame.AckAuto, value == frame.AckClient
		if !sub.Auto && !sub.cumulative && value != frame.AckClientIndividual {
			err = fmt.Errorf("ack must be auto, client or client-individual, not %.40q", value)
		}
	case protocol.Prefetch: // As on RabbitMQ, 0 sets no bound.
		n, err = number(0)
		sub.Credit = min(cmp.Or(n, mostPrefetch), mostPrefetch)
	case "activemq.prefetchSize": // As on Artemis, 0 is one at a time, and -1 sets no bound.
		if n, err = number(-1); n < 0 {
			n = mostPrefetch
		}
		sub.Credit = min(max(n, 1), mostPrefetch)
	case "consumer-window-size": // The same, but in bytes.
		if n, err = number(-1); n >= 0 {
			sub.Window = max(n, 1)
		}
	case protocol.Limit:
		sub.Limit, err = number(1)
	case protocol.BusinessID:
		sub.BusinessID = value
	case protocol.Logged:
		sub.logged = value == "true"
	}
	return err
}

func (c *client) unsubscribe(f *frame.Frame) error {
	id, err := c.subscriptionID(f)
	if durable, _ := c.durableQueue(f); durable != "" {
		return c.dropDurable(durable, c.subscriptions[id])
	}
	if err != nil {
		return err
	}
	if _, named := f.Header.Contains(frame.Id); !named {
		for _, sub := range c.subscriptions {
			if sub.destination == f.Header.Get(frame.Destination) {
				c.endSubscription(sub)
			}
		}
		return nil
	}
	sub := c.subscriptions[id]
	if sub == nil {
		return fmt.Errorf("this connection has no subscription %.40q", id)
	}
	c.endSubscription(sub)
	return nil
}

func (c *client) endSubscription(sub *subscription) {
	for _, held := range sub.Held() {
		delete(c.holding, held)
	}
	sub.witnessReturnOfAll("unsubscribed")
	c.machine.Unsubscribe(&sub.Consumer)
	delete(c.subscriptions, sub.id)
	if sub.listing != nil {
		c.endListing(sub.listing)
	}
	if sub.id == c.adminReplies {
		c.adminReplies = ""
	}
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
	c.write(item)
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
		stomp.HeaderExpires, strconv.FormatInt(expires, 10))
	if m.Header(stomp.HeaderTimestamp) == "" {
		f.Header.Add(stomp.HeaderTimestamp, strconv.FormatInt(m.Sent.UnixMilli(), 10))
	}
	if sub.unnamed {
		f.Header.Del(frame.Subscription)
	}
	if m.From != "" {
		f.Header.Add(protocol.From, m.From)
	}
	if m.OriginID != 0 {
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

func jsonMessage(subscription, destination string, body any) *frame.Frame {
	f := frame.New(frame.MESSAGE, frame.Subscription, subscription, frame.Destination, destination,
		frame.MessageId, "0", frame.ContentType, "application/json")
	f.Body, _ = json.Marshal(body)
	return f
}

func deadLetterEvent(dead queue.DeadLetter) event.Event {
	m, to := dead.Message, cmp.Or(dead.To, event.Discard)
	if dead.Unheard {
		to = event.NoSubscriber
	}
	return event.Of(event.DeadLetter{
		Subject: event.SubjectOf(m.Header), MessageID: messageID(&m),
		Queue: m.Queue, Attempts: event.Count(m.Failures), To: to,
	})
}
