package server

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/protocol"
	"acklab/internal/broker/queue"
	"acklab/internal/stomp"
)

type pendingSend struct {
	queue   string
	content queue.Content
	expires time.Time
}

var queueName = regexp.MustCompile(`^[\w.~-]+$`)

// destination reads the frame's queue. Anything that looks like a topic or a wildcard is refused.
func destination(f *frame.Frame) (string, error) {
	given, err := required(f, frame.Destination)
	name := strings.TrimPrefix(given, "/queue/")
	if err == nil && (len(name) > 255 || !queueName.MatchString(name)) {
		err = fmt.Errorf("%.80q is not a queue: this broker has no topics, and a name is NAME or /queue/NAME, "+
			"of up to 255 letters, digits and . _ - ~", given)
	}
	return name, err
}

func unsupported(header string) error {
	return fmt.Errorf("this broker cannot honour the header %.40q; leave it out, or use Artemis", header)
}

func (c *client) send(f *frame.Frame) error {
	name, err := destination(f)
	if err != nil {
		return err
	}
	if name == protocol.AdminQueue {
		return c.administer(f)
	}
	send := pendingSend{queue: name, content: queue.Content{Body: f.Body, Priority: 4, Sent: c.now}}
	for i := f.Header.Len() - 1; i >= 0; i-- { // Of repeated headers, the first counts.
		if err := send.read(f.Header.GetAt(i)); err != nil {
			return err
		}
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
		if s.expires = (time.Time{}); ms > 0 {
			s.expires = time.UnixMilli(int64(ms))
		}
	case "destination-type":
		if value != "ANYCAST" {
			return unsupported(key)
		}
	case stomp.HeaderSelector, "JMSXGroupID", "expiration", "x-delay":
		return unsupported(key)
	default:
		if strings.HasPrefix(key, "AMQ_") || strings.HasPrefix(key, "_AMQ_") {
			return unsupported(key)
		}
	}
	return nil
}

// isBrokersOwn picks out the headers that a MESSAGE frame gets from the broker, never from the sender.
func isBrokersOwn(key string) bool {
	switch key {
	case frame.Destination, frame.Receipt, frame.Transaction, frame.MessageId, frame.Subscription, frame.Ack, "destination-type",
		stomp.HeaderPersistent, stomp.HeaderPriority, stomp.HeaderExpires, stomp.HeaderTimestamp,
		stomp.HeaderRedelivered, stomp.HeaderDeliveryCount, protocol.Browser:
		return true
	}
	return strings.HasPrefix(key, "lab-")
}
