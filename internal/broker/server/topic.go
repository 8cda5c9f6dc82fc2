package server

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/protocol"
	"acklab/internal/broker/queue"
)

// address is where a SEND or a SUBSCRIBE points: a queue, a topic, or with both, one subscription of a topic.
type address struct{ queue, topic string }

// address reads the frame's destination. Unless the frame says which it is, a name is a queue's, or that of a topic in
// use.
func (s *Server) address(f *frame.Frame, typeHeader string) (address, error) {
	given, err := required(f, frame.Destination)
	if err != nil {
		return address{}, err
	}
	routing, name := f.Header.Get(typeHeader), given
	if rest, found := strings.CutPrefix(given, "/queue/"); found {
		routing, name = cmp.Or(routing, anycast), rest
	} else if rest, found := strings.CutPrefix(given, "/topic/"); found {
		routing, name = cmp.Or(routing, multicast), rest
	}
	if routing != "" && routing != anycast && routing != multicast {
		return address{}, fmt.Errorf("%s must be %s or %s", typeHeader, anycast, multicast)
	}
	name, qualified, isQualified := strings.Cut(name, "::")
	isTopic := len(s.machine.Subscriptions(name)) > 0 || policy.IsErrorTopic(name) || durableName(f) != ""
	switch {
	case isQualified && (qualified != name || routing == multicast):
		return address{qualified, name}, s.checkSubscription(qualified, name)
	case routing == multicast, routing == "" && isTopic && !s.machine.Has(name):
		return address{topic: name}, s.checkName(name)
	case s.machine.Has(name):
		return address{queue: name}, nil
	case policy.ErrorTopicOf(name) != "":
		return address{}, fmt.Errorf("there is no subscription %.300q", name)
	default:
		return address{queue: name}, s.checkName(name)
	}
}

// The routing types, as Artemis names them.
const (
	anycast   = "ANYCAST"
	multicast = "MULTICAST"
)

// checkSubscription accepts a queue that is the topic's, or can become so.
func (s *Server) checkSubscription(name, topic string) error {
	if s.machine.Has(name) && s.machine.BindingOf(name) != (queue.Binding{Topic: topic}) {
		return fmt.Errorf("%.300q exists, and is not a durable subscription to %.300q; choose another name", name, topic)
	}
	if named := policy.ErrorTopicOf(name); name == protocol.AdminQueue || (named != "" && named != topic) {
		return fmt.Errorf("the name %.300q is kept for another use; choose another", name)
	}
	return cmp.Or(s.checkName(topic), s.checkName(name))
}

// bind makes a durable subscription, unless it exists.
func (s *Server) bind(name, topic string) error {
	if err := cmp.Or(s.checkSubscription(name, topic), s.roomForQueue(name)); err != nil {
		return err
	}
	s.machine.Bind(name, queue.Binding{Topic: topic})
	return nil
}

func durableName(f *frame.Frame) string {
	if f.Command == frame.SEND {
		return ""
	}
	return cmp.Or(f.Header.Get("durable-subscription-name"), f.Header.Get("durable-subscriber-name"),
		f.Header.Get("activemq.subscriptionName"))
}

// durableQueue is the queue of the durable subscription that the frame names; "" if it names none.
func (c *client) durableQueue(f *frame.Frame) (string, error) {
	switch name := durableName(f); {
	case name == "":
		return "", nil
	case c.clientID == "":
		return "", errors.New("a durable subscription needs the header client-id on CONNECT")
	default:
		return c.clientID + "." + name, nil
	}
}

// openQueue returns the queue that a consumer of the address reads, and makes it if it is new.
func (c *client) openQueue(to address, durable string) (string, error) {
	name := cmp.Or(to.queue, durable)
	switch {
	case to.topic == "":
		return name, c.roomForQueue(name)
	case name != "":
		return name, c.bind(name, to.topic)
	}
	name = "(" + rand.Text() + ")" // No client can make such a name.
	if err := c.roomForQueue(name); err != nil {
		return "", err
	}
	c.machine.Bind(name, queue.Binding{Topic: to.topic, Temporary: true})
	return name, nil
}

// dropDurable deletes a durable subscription with its messages, and ends the client's own consumer, if it names one.
func (c *client) dropDurable(name string, own *subscription) error {
	others, exists := c.machine.Counts(name).Consumers, c.machine.BindingOf(name).Topic != ""
	if own != nil && own.Queue == name && own.listing == nil {
		others--
	}
	if exists && others > 0 {
		return fmt.Errorf("the durable subscription %.300q still has a consumer; end that first", name)
	}
	if own != nil {
		c.endSubscription(own)
	}
	if exists {
		c.machine.Remove(name)
	}
	return nil
}

// queuesAt names the queues that get a message sent to the address. With none, it is dropped.
func (s *Server) queuesAt(to address) []string {
	switch {
	case to.queue == "":
		return s.machine.Subscriptions(to.topic)
	case to.topic != "" && s.machine.BindingOf(to.queue).Topic != to.topic: // It ended before the commit.
		return nil
	default:
		return []string{to.queue}
	}
}
