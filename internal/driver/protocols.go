package driver

import "bytes"

// Protocol is one that a client may speak in place of STOMP.
type Protocol struct {
	Name  string
	Needs Capability // of a broker that takes it; 0 if none does
}

// greetings are what each protocol has among a client's first bytes.
var greetings = []struct {
	sign string
	Protocol
}{
	{"AMQP\x00\x00\x09", Protocol{Name: "AMQP 0-9-1, as RabbitMQ's clients do"}},
	{"AMQP", Protocol{"AMQP 1.0", AMQP}},
	{"ActiveMQ", Protocol{"OpenWire", JMS}},
	{"ARTEMIS", Protocol{"Artemis's Core protocol", JMS}},
	{"MQTT", Protocol{Name: "MQTT"}},
	{"\x16\x03\x01", Protocol{Name: "TLS"}},
}

// ProtocolOf is the zero Protocol for STOMP, and for what it does not know.
func ProtocolOf(firstBytes []byte) Protocol {
	const within = 16
	for _, greeting := range greetings {
		if bytes.Contains(firstBytes[:min(len(firstBytes), within)], []byte(greeting.sign)) {
			return greeting.Protocol
		}
	}
	return Protocol{}
}
