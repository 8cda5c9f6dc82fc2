package queuetool

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
	"acklab/internal/stomp"
)

// Compose makes a message of a body and a user's headers. Those that STOMP clients use for delivery options set them.
func Compose(body []byte, headers map[string]string) (m messaging.Message, err error) {
	m = messaging.NewMessage(messaging.Content{Headers: map[string]string{}, Body: body})
	for name, value := range headers {
		switch name {
		case stomp.HeaderPersistent:
			m.Persistent, err = strconv.ParseBool(value)
		case stomp.HeaderPriority:
			if m.Priority, err = strconv.Atoi(value); m.Priority < 0 || m.Priority > 9 {
				err = strconv.ErrRange
			}
		default:
			m.Headers[name] = value
		}
		if err != nil {
			return m, exit.Errorf(exit.Usage, "%s=%.40s cannot be sent. Give persistent true or false, and a priority from 0 to 9.", name, value)
		}
	}
	return m, CheckHeaders(m.Headers)
}

// Send sends so many copies of a message, each under a JMSMessageID of its own.
func (t Tool) Send(ctx context.Context, queue string, m messaging.Message, count int) error {
	if err := t.Broker.CheckSize(messaging.Outgoing{Message: m, Queue: queue}); err != nil {
		return exit.Errorf(exit.Usage, "The message cannot be sent: %w. Make it smaller.", err)
	}
	return t.produce(ctx, queue, t.Emit, func(yield func(messaging.Message) bool) {
		for ; count > 0 && yield(m); count-- {
			m.ID = messaging.NewMessage(m.Content).ID
		}
	})
}

func (t Tool) produce(ctx context.Context, queue string, emit event.Sink, messages iter.Seq[messaging.Message]) error {
	return messaging.NewSession(t.Broker, emit, messaging.Options{}).Produce(ctx, queue, messages, func(m messaging.Message) event.Declared {
		if t.Tick != nil {
			t.Tick()
		}
		return event.MessageSent{Subject: m.Subject(), MessageID: m.ID, Queue: queue, DeliveryOptions: m.Options()}
	})
}

// longestLine holds a message of 100 MiB, in Base64.
const longestLine = 140 << 20

// Import sends the messages of an export. It reads the whole file first, so that a bad line stops it before any is sent.
func (t Tool) Import(ctx context.Context, queue, name string, file io.ReadSeeker) error {
	if err := t.readExport(queue, name, file, func(messaging.Message) bool { return ctx.Err() == nil }); err != nil {
		return exit.Errorf(exit.Usage, "%w. Nothing was sent; mend that line, and run this again.", err)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	sent := 0
	var readErr error
	err := t.produce(ctx, queue, func(e event.Event) {
		if e.Is(event.MessageSent{}) {
			sent++
			t.log(event.As[event.MessageSent](e))
		} else {
			t.Emit(e)
		}
	}, func(yield func(messaging.Message) bool) { readErr = t.readExport(queue, name, file, yield) })
	t.emit(event.Imported{Messages: sent})
	if err = cmp.Or(err, readErr); err != nil {
		return fmt.Errorf("The import stopped after the first %d message(s), which running it again would repeat. %w", sent, err)
	}
	return nil
}

// readExport reads a file as editors and PowerShell save it: with a byte-order mark, in UTF-16, with CRLF.
func (t Tool) readExport(queue, name string, file io.Reader, yield func(messaging.Message) bool) error {
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, longestLine)
	number := 1
	for ; lines.Scan(); number++ {
		line := bytes.Trim(lines.Bytes(), " \t\r\ufeff\u00a0\x1a")
		if len(line) == 0 {
			continue
		}
		m, err := messageOf(line)
		if err == nil {
			err = t.Broker.CheckSize(messaging.Outgoing{Message: m, Queue: queue})
		}
		if err != nil {
			return fmt.Errorf("%s, line %d, is not a message: %w", name, number, err)
		}
		if !yield(m) {
			return nil
		}
	}
	if lines.Err() != nil {
		return fmt.Errorf("%s, line %d, cannot be read: %w", name, number, lines.Err())
	}
	return nil
}
