// Package wire is what all dialects share: messages as STOMP frames, and the deliveries that a connection holds.
package wire

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/protocol"
	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

// ArtemisGroup is the name under which Artemis hands back messaging.GroupHeader.
const ArtemisGroup = "_AMQ_GROUP_ID"

// SendFrame makes the SEND for a message, with extra headers as keys and values.
func SendFrame(out messaging.Outgoing, extra ...string) *frame.Frame {
	f := frame.New(frame.SEND, append([]string{
		frame.Destination, out.Queue,
		stomp.HeaderMessageID, out.ID,
		stomp.HeaderPersistent, strconv.FormatBool(out.Persistent),
		stomp.HeaderPriority, strconv.Itoa(out.Priority),
		protocol.Logged, "true",
	}, extra...)...)
	if !out.Expires.IsZero() {
		f.Header.Add(stomp.HeaderExpires, strconv.FormatInt(out.Expires.UnixMilli(), 10))
	}
	if !out.Sent.IsZero() {
		f.Header.Add(stomp.HeaderTimestamp, strconv.FormatInt(out.Sent.UnixMilli(), 10))
	}
	if !out.IsPlain() || out.IDType != "" {
		f.Header.Add(formHeader, formOf(out.Message))
	}
	if !out.Text || slices.Contains(out.Body, 0) {
		f.Header.Add(frame.ContentLength, strconv.Itoa(len(out.Body)))
	}
	for _, key := range slices.Sorted(maps.Keys(out.Headers)) {
		if IsSendersOwn(key) && (out.Types[key] == "" || fitsFrame(key, out.Headers[key])) {
			f.Header.Add(key, out.Headers[key])
		}
	}
	f.Body = out.Body
	return f
}

// IsSendersOwn tells a sender's headers from those about one send or one delivery,
// which would do harm on a new send: an old duplicate-detection key drops it.
func IsSendersOwn(key string) bool {
	switch key {
	case frame.Destination, frame.Subscription, frame.MessageId, frame.Ack, frame.Receipt, frame.Transaction,
		frame.ContentLength,
		stomp.HeaderMessageID, stomp.HeaderPersistent, stomp.HeaderPriority, stomp.HeaderExpires, stomp.HeaderTimestamp,
		stomp.HeaderRedelivered, stomp.HeaderDeliveryCount, "destination-type", "JMSXUserID", "ingress-timestamp",
		protocol.From, protocol.OriginID, protocol.State, protocol.Logged, formHeader:
		return false
	}
	return !strings.HasPrefix(key, "_AMQ_") && !strings.HasPrefix(key, "__AMQ_")
}

// ReadMessage reads what every dialect has in common. stableID stands in for
// the JMSMessageID of another client's message.
func ReadMessage(f *frame.Frame, stableID string) messaging.Message {
	m := messaging.Message{ID: f.Header.Get(stomp.HeaderMessageID), Priority: messaging.DefaultPriority}
	if m.ID == "" {
		m.ID = stableID
	}
	m.Body, m.Headers = f.Body, map[string]string{}
	for i := f.Header.Len() - 1; i >= 0; i-- { // Of repeated headers, the first counts.
		if key, value := f.Header.GetAt(i); IsSendersOwn(key) {
			m.Headers[key] = value
		}
	}
	if group := f.Header.Get(ArtemisGroup); group != "" {
		m.Headers[messaging.GroupHeader] = group
	}
	m.Persistent = f.Header.Get(stomp.HeaderPersistent) == "true"
	if priority, err := strconv.Atoi(f.Header.Get(stomp.HeaderPriority)); err == nil {
		m.Priority = priority
	}
	if expires, _ := strconv.ParseInt(f.Header.Get(stomp.HeaderExpires), 10, 64); expires > 0 {
		m.Expires = time.UnixMilli(expires)
	}
	_, sized := f.Header.Contains(frame.ContentLength)
	m.Text = !sized
	readForm(f.Header.Get(formHeader), &m)
	return m
}

// attemptOf believes a delivery count only where it agrees with the redelivered flag:
// on Artemis an old count can stay on a stored message.
func attemptOf(f *frame.Frame) (redelivered bool, attempt int) {
	count, _ := strconv.Atoi(f.Header.Get(stomp.HeaderDeliveryCount))
	switch {
	case f.Header.Get(stomp.HeaderRedelivered) != "true":
		return false, 1
	case count > 1:
		return true, count
	default:
		return true, messaging.Unknown
	}
}

// SentAt is when the message was sent; zero when the frame does not say.
func SentAt(f *frame.Frame) time.Time {
	if ms, err := strconv.ParseInt(f.Header.Get(stomp.HeaderTimestamp), 10, 64); err == nil && ms > 0 {
		return time.UnixMilli(ms)
	}
	return time.Time{}
}
