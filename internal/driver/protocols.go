package driver

import (
	"bytes"
	"slices"
)

// Protocol is one that a client may speak.
type Protocol struct {
	Name  string
	Needs Capability // of a broker that takes it; 0 if none does
}

// greetings are what each protocol has among a client's first bytes.
var greetings = []struct {
	sign string
	Protocol
}{
	{"AMQP\x00\x00\x09", Protocol{"AMQP 0-9-1", AMQP091}},
	{"AMQP\x01\x01\x00\x09", Protocol{"AMQP 0-9-1", AMQP091}},
	{"AMQP", Protocol{"AMQP 1.0", AMQP}},
	{"ActiveMQ", Protocol{"OpenWire", JMS}},
	{"ARTEMIS", Protocol{"Artemis's Core protocol", JMS}},
	{"CONNECT", Protocol{"STOMP", STOMP}},
	{"STOMP", Protocol{"STOMP", STOMP}},
	{"MQTT", Protocol{Name: "MQTT"}},
	{"\x16\x03\x01", Protocol{Name: "TLS"}},
}

// ProtocolOf is the zero Protocol for what it does not know.
func ProtocolOf(firstBytes []byte) Protocol {
	const within = 16
	for _, greeting := range greetings {
		if bytes.Contains(firstBytes[:min(len(firstBytes), within)], []byte(greeting.sign)) {
			return greeting.Protocol
		}
	}
	return Protocol{}
}

// heartBeats are those of STOMP, AMQP 1.0 and AMQP 0-9-1.
var heartBeats = []string{"\n", "\r\n", "\x00\x00\x00\x08\x02\x00\x00\x00", "\x08\x00\x00\x00\x00\x00\x00\xce"}

// IsHeartBeat reports whether a write says nothing but that its writer lives.
func IsHeartBeat(written []byte) bool { return slices.Contains(heartBeats, string(written)) }
