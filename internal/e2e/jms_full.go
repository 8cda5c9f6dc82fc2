//go:build full

package e2e

import (
	"slices"
	"strconv"
	"strings"
)

// Client is one of the JMS clients that come with Artemis.
type Client string

const (
	Core     Client = "core"
	Qpid     Client = "qpid"
	OpenWire Client = "openwire"

	Compressing Client = "compressing" // Core, with large messages compressed
)

var Clients = []Client{Core, Qpid, OpenWire}

// Letter is a message as a JMS client reads it. Each value is written with its type, as in "Integer:7".
type Letter struct {
	ID, Body                            string
	Properties                          map[string]string // less those that Artemis adds
	CorrelationID, Type, ReplyTo, Group string
	Priority                            int
	Persistent, Redelivered             bool
}

// Kind is the letter's name in testdata/JmsKinds.java.
func (m Letter) Kind() string { return strings.TrimPrefix(m.Properties["kind"], "String:") }

// Number reads a property of any type, and is -1 if that spells no whole number.
func (m Letter) Number(property string) int {
	_, value, _ := strings.Cut(m.Properties[property], ":")
	n, err := strconv.Atoi(value)
	if err != nil {
		return -1
	}
	return n
}

// JMS is a client on a broker.
type JMS struct {
	broker Production
	client Client
	topic  bool
}

func (p Production) JMS(client Client) JMS { return JMS{broker: p, client: client} }

// OnTopics is the client, taking each name for a topic's.
func (j JMS) OnTopics() JMS {
	j.topic = true
	return j
}

func (j JMS) do(request jmsRequest) (seen []Letter) {
	j.broker.Helper()
	request.Client, request.Topic = j.client, j.topic
	Must(j.broker.T, j.broker.askJMS(request, &seen))
	return seen
}

// Send sends texts with an int property n that counts from first, and its parity: "even" or "odd".
func (j JMS) Send(to string, first, count int, text string) {
	j.broker.Helper()
	j.do(jmsRequest{Step: "send", Name: to, First: first, Count: count, Body: text})
}

// SendKinds sends a message of every kind.
func (j JMS) SendKinds(to string) { j.do(jmsRequest{Step: "sendKinds", Name: to}) }

// SendNullObject sends an ObjectMessage that holds no object.
func (j JMS) SendNullObject(to string) { j.do(jmsRequest{Step: "sendNullObject", Name: to}) }

// SendStreamOfBytes sends a StreamMessage that holds an array of bytes.
func (j JMS) SendStreamOfBytes(to string) { j.do(jmsRequest{Step: "sendStreamOfBytes", Name: to}) }

// SendMalformed sends a "text" or a "map" that cannot be decoded. Only Core can.
func (j JMS) SendMalformed(to, kind string) {
	j.do(jmsRequest{Step: "sendMalformed", Name: to, Body: kind})
}

// Subscribe makes a durable subscription. The client's ID is its name.
func (j JMS) Subscribe(topic, name string) {
	j.OnTopics().do(jmsRequest{Step: "subscribe", Name: topic, Body: name})
}

// Share makes a shared durable subscription.
func (j JMS) Share(topic, name string) {
	j.OnTopics().do(jmsRequest{Step: "share", Name: topic, Body: name})
}

func (j JMS) Browse(queue string) []Letter {
	j.broker.Helper()
	return j.do(jmsRequest{Step: "browse", Name: queue})
}

// TakeAll consumes as many messages as the broker counts.
func (j JMS) TakeAll(queue string) []Letter {
	j.broker.Helper()
	return j.do(jmsRequest{Step: "take", Name: queue, Count: j.broker.Count(queue)})
}

// SendStream sends a StreamMessage that ends in a text.
func (j JMS) SendStream(queue, text string) {
	j.do(jmsRequest{Step: "sendStream", Name: queue, Body: text})
}

// Fail receives messages, and rolls back.
func (j JMS) Fail(queue string, count int) { j.do(jmsRequest{Step: "fail", Name: queue, Count: count}) }

// Numbers is each n that a browser finds on the queues, sorted. It fails if the broker counts more or fewer.
func (p Production) Numbers(queues ...string) (numbers []int) {
	p.Helper()
	for _, queue := range queues {
		if p.Count(queue) == 0 {
			continue
		}
		var address string
		p.Manage(&address, "queue."+queue, "getAddress")
		letters := p.JMS(Core).Browse(address + "::" + queue)
		p.Holds(queue, len(letters))
		for _, letter := range letters {
			numbers = append(numbers, letter.Number("n"))
		}
	}
	slices.Sort(numbers)
	return numbers
}
