package core

import (
	"errors"

	"github.com/google/uuid"
)

// Message is what a browser needs of one that is stored.
type Message struct {
	Number     int64  // the broker's ID
	UserID     string // the JMSMessageID, or ""
	Type       byte
	Timestamp  int64
	Properties map[string]any
	Body       []byte // nil if it is large
	IsLarge    bool
}

var errMalformed = errors.New("Artemis sent a message that lab cannot read")

func decodeMessage(d *decoder) (*Message, error) {
	const packetHead = 13 // The body's end is given from the packet's start.
	body := d.take(int(d.int()) - packetHead)
	return decodeHeaders(d, Message{Body: body})
}

func decodeLargeMessage(d *decoder) (*Message, error) {
	d.long() // the consumer
	d.int()  // the delivery count
	d.long() // the body's size
	return decodeHeaders(d, Message{IsLarge: true})
}

func decodeHeaders(d *decoder, m Message) (*Message, error) {
	m.Number = d.long()
	if hasAddress := d.flag(); hasAddress {
		d.bytes()
	}
	if hasUserID := d.flag(); hasUserID {
		id, _ := uuid.FromBytes(d.take(len(uuid.Nil))) // Only a decoder that has failed gives fewer bytes.
		m.UserID = "ID:" + id.String()
	}
	m.Type = d.byte()
	d.flag() // durable
	d.long() // the expiry time
	m.Timestamp = d.long()
	d.byte() // the priority
	m.Properties = map[string]any{}
	if hasProperties := d.flag(); hasProperties {
		for left := d.int(); left > 0 && !d.failed; left-- {
			name := d.simpleString()
			m.Properties[name] = d.value(d.byte())
		}
	}
	if d.failed {
		return nil, errMalformed
	}
	return &m, nil
}
