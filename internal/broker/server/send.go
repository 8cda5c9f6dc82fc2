package server

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/protocol"
	"acklab/internal/broker/queue"
	"acklab/internal/stomp"
)

type pendingSend struct {
	to      address
	content queue.Content
	expires time.Time
	logged  bool   // by its sender
	from    string // the queue that an imported dead letter once left
}

var queueName = regexp.MustCompile(`^[\w.~-]+$`)

const longestName = 255

func (s *Server) checkName(name string) error {
	if !queueName.MatchString(name) {
		return fmt.Errorf("%.80q is not a queue or a topic: "+
			"this broker has no wildcards, and a name has only letters, digits and . _ - ~", name)
	}
	if _, expiry := s.Naming.Addresses(name); max(len(name), len(expiry)) > longestName {
		return fmt.Errorf(
			"queue name limit: a name may take at most %d characters, which leaves room for NAME.dlq and NAME.expiry",
			longestName-len(".expiry"))
	}
	return nil
}

func (c *client) send(f *frame.Frame) error {
	to, err := c.address(f, "destination-type")
	if err != nil {
		return err
	}
	if to == (address{queue: protocol.AdminQueue}) {
		return c.administer(f)
	}
	if to.topic != "" && to.queue != "" && !c.machine.Has(to.queue) {
		return fmt.Errorf("there is no subscription %.300q", to.queue)
	}
	send := pendingSend{to: to, content: queue.Content{Body: f.Body, Priority: 4, Sent: c.now}}
	for key, value := range firstHeaders(f) {
		if err := send.read(key, value); err != nil {
			return err
		}
	}
	if send.logged { // Any other client is forwarding a delivery, with all its headers.
		send.from = f.Header.Get(protocol.From)
	}
	for i := range f.Header.Len() {
		if key, value := f.Header.GetAt(i); !isBrokersOwn(key) {
			send.content.Headers = append(send.content.Headers, key, value)
		}
	}
	return c.perform(f, transaction{sends: []pendingSend{send}, bytes: send.content.Size()})
}

// read applies a header that asks something of the broker.
func (s *pendingSend) read(key, value string) (err error) {
	switch key {
	case stomp.HeaderPersistent:
		if s.content.Persistent, err = strconv.ParseBool(value); err != nil {
			return errors.New("persistent must be true or false")
		}
	case stomp.HeaderPriority:
		if s.content.Priority, err = strconv.Atoi(value); err != nil || s.content.Priority < 0 || s.content.Priority > 9 {
			return errors.New("priority must be from 0 to 9")
		}
	case stomp.HeaderExpires:
		ms, err := strconv.ParseUint(value, 10, 62)
		if err != nil {
			return errors.New("expires must be a time in milliseconds since 1970, or 0 for never")
		}
		s.expires = (time.Time{})
		if ms > 0 {
			s.expires = time.UnixMilli(int64(ms))
		}
	case protocol.Logged:
		s.logged = value == "true"
	case protocol.Browser:
		if value == protocol.BrowserEnd {
			return errors.New("the header browser:end would end a listing early; give it another name or value")
		}
	}
	return nil
}

// isBrokersOwn picks out the headers that describe one send or one delivery. They are no error,
// since clients forward a message by sending back all its headers.
func isBrokersOwn(key string) bool {
	switch key {
	case frame.Destination, frame.Receipt, frame.Transaction, frame.MessageId, frame.Subscription, frame.Ack,
		"destination-type",
		stomp.HeaderPersistent, stomp.HeaderPriority, stomp.HeaderExpires, stomp.HeaderRedelivered, stomp.HeaderDeliveryCount,
		protocol.From, protocol.OriginID, protocol.State, protocol.Logged:
		return true
	}
	return false
}
