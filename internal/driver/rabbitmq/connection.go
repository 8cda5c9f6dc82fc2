package rabbitmq

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// connection follows one of the worker's, frame by frame. The witness's mutex guards it.
type connection struct {
	*witness
	channels map[uint16]*channel
	ended    bool
}

type channel struct {
	consumers    map[string]*consumer // by tag
	asking       *consumer            // until the broker gives it a tag
	polling      *consumer            // with basic.get
	lastDeclared string               // the queue that an empty name stands for
	publishing   Route
	arriving     *arrival
	inHand       map[uint64]*message // by delivery tag
	transacted   bool
	uncommitted  []settlement
}

type consumer struct {
	queue              string
	autoAck, cancelled bool
}

// arrival is a delivery whose content is still coming.
type arrival struct {
	*consumer
	tag         uint64
	redelivered bool
	messageID   string
	content     []byte // its header and its body, as they are on the wire
	bodyToCome  uint64
}

// settlement is an ack, a reject or a nack.
type settlement struct {
	tag      uint64
	multiple bool
	fate     fate
}

func (c *connection) channel(f frame) *channel {
	if c.channels[f.channel()] == nil {
		c.channels[f.channel()] = &channel{consumers: map[string]*consumer{}, inHand: map[uint64]*message{}}
	}
	return c.channels[f.channel()]
}

func settlementIn(f frame) (s settlement, isOne bool) {
	called, arguments := f.method()
	s.tag = arguments.number(8)
	flags := arguments.flags()
	switch called {
	case basicAck:
		s.multiple, s.fate = flags[0], acknowledged
	case basicReject:
		s.fate = refusal(flags[0])
	case basicNack:
		s.multiple, s.fate = flags[0], refusal(flags[1])
	default:
		return s, false
	}
	return s, true
}

func refusal(requeue bool) fate {
	if requeue {
		return requeued
	}
	return rejected
}

// tagsOf lists the deliveries in hand that a settlement covers. With multiple, the tag 0 stands for all.
func (ch *channel) tagsOf(s settlement) []uint64 {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(ch.inHand)), func(tag uint64) bool {
		return tag != s.tag && (!s.multiple || (s.tag != 0 && tag > s.tag))
	})
}

// delayBefore stands in for the redelivery delay that RabbitMQ lacks. Without it, a fault of the check's that lasts
// a second would spend all of an order's attempts.
func (c *connection) delayBefore(f frame) (delay time.Duration) {
	const pastTheLimit = 100 * time.Millisecond
	s, isOne := settlementIn(f)
	if !isOne || s.fate != requeued {
		return 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	ch := c.channel(f)
	for _, tag := range ch.tagsOf(s) {
		attempts := ch.inHand[tag].attempts
		if delay = max(delay, c.retry.DelayAfter(attempts)); attempts > c.retry.MaxAttempts {
			delay = max(delay, pastTheLimit)
		}
	}
	return delay
}

func (c *connection) fromWorker(f frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return
	}
	ch := c.channel(f)
	if f.kind() == headerFrame && f.properties().expiration != "" {
		c.expiring[ch.publishing] = true
	}
	if s, isOne := settlementIn(f); isOne && ch.transacted {
		ch.uncommitted = append(ch.uncommitted, s)
	} else if isOne {
		c.settle(ch, s)
	}
	switch called, arguments := f.method(); called {
	case basicConsume:
		queue, tag, flags := arguments.name(), arguments.text(), arguments.flags()
		ch.asking = c.newConsumer(cmp.Or(queue, ch.lastDeclared), flags[1])
		if noWait := flags[3]; noWait {
			ch.consumers[tag] = ch.asking
		}
	case basicGet:
		queue, flags := arguments.name(), arguments.flags()
		ch.polling = c.newConsumer(cmp.Or(queue, ch.lastDeclared), flags[0])
	case basicPublish:
		ch.publishing = Route{Exchange: arguments.name(), Key: arguments.text()}
	case basicRecover:
		c.settle(ch, settlement{multiple: true, fate: requeued})
	case txSelect:
		ch.transacted = true
	case txCommit:
		for _, s := range ch.uncommitted {
			c.settle(ch, s)
		}
		ch.uncommitted = nil
	case txRollback: // It requeues nothing: the deliveries stay in hand.
		ch.uncommitted = nil
	default:
		c.fromEither(f)
	}
}

func (c *connection) fromBroker(f frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ch := c.channel(f)
	if ch.arriving != nil && (f.kind() == headerFrame || f.kind() == bodyFrame) {
		c.takeContent(ch, f)
	}
	switch called, arguments := f.method(); called {
	case queueDeclareOK:
		ch.lastDeclared, c.queuesChanged = arguments.text(), true
	case queueBindOK, queueDeleteOK:
		c.queuesChanged = true
	case basicConsumeOK:
		ch.consumers[arguments.text()], c.queuesChanged = ch.asking, true
	case basicDeliver:
		ch.arrive(ch.consumers[arguments.text()], arguments)
	case basicGetOK:
		ch.arrive(ch.polling, arguments)
	default:
		c.fromEither(f)
	}
}

func (c *connection) fromEither(f frame) {
	switch called, arguments := f.method(); called {
	case channelCloseOK:
		c.closeChannel(f.channel())
	case basicCancel:
		if ended := c.channel(f).consumers[arguments.text()]; ended != nil {
			ended.cancelled = true // A delivery may still be on its way to it.
		}
	}
}

func (c *connection) newConsumer(queue string, autoAck bool) *consumer {
	c.consumed[queue] = true
	return &consumer{queue: queue, autoAck: autoAck}
}

func (ch *channel) arrive(to *consumer, arguments fields) {
	if to != nil {
		ch.arriving = &arrival{consumer: to, tag: arguments.number(8), redelivered: arguments.flags()[0]}
	}
}

func (c *connection) takeContent(ch *channel, f frame) {
	a := ch.arriving
	a.content = append(a.content, f.payload()...)
	if f.kind() == headerFrame {
		header := f.properties()
		a.messageID, a.bodyToCome = header.messageID, header.bodySize
	} else {
		a.bodyToCome -= min(a.bodyToCome, uint64(len(f.payload())))
	}
	if a.bodyToCome > 0 {
		return
	}
	ch.arriving = nil
	if m := c.delivered(a); a.autoAck {
		c.decide(m, autoAcknowledged)
	} else {
		ch.inHand[a.tag] = m
	}
}

func (c *connection) settle(ch *channel, s settlement) {
	if s.fate == acknowledged && ch.transacted {
		s.fate = committed
	}
	for _, tag := range ch.tagsOf(s) {
		c.decide(ch.inHand[tag], s.fate)
		delete(ch.inHand, tag)
	}
}

func (c *connection) closeChannel(number uint16) {
	c.settle(c.channels[number], settlement{multiple: true, fate: abandoned})
	delete(c.channels, number)
	c.queuesChanged = true // An exclusive or auto-delete queue goes with it.
}

func (c *connection) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for number := range c.channels {
		c.closeChannel(number)
	}
	c.ended = true
	delete(c.connections, c)
}
