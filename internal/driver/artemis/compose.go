package artemis

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/amqp"
	"acklab/internal/broker/protocol"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/remote"
	"acklab/internal/stomp"
)

// compose makes the AMQP message for a send.
func (a *dialect) compose(ctx context.Context, out messaging.Outgoing, to route) (amqp.Message, error) {
	m, err := composeMessage(out)
	if err != nil {
		return m, remote.Refusal(err.Error())
	}
	m.Standard[amqp.To] = to.destination
	if a.isLabs(out.Queue) { // The course's workers and its trace go by these.
		m.Properties = with(with(m.Properties, stomp.HeaderMessageID, out.ID), protocol.Logged, "true")
	}
	if out.From == "" {
		return m, nil
	}
	// As annotations, which Artemis replaces when it moves the message. It would leave properties as they are.
	address := cmp.Or(a.describeOnce(ctx, out.From).Address, out.From)
	m.Annotations = withNote(withNote(m.Annotations, originalQueueNote, out.From), originalAddressNote, address)
	if strings.Contains(a.describeOnce(ctx, out.Queue).Filter, originalAddress) {
		m.Properties = with(m.Properties, originalAddress, address) // The dead-letter queue of one address wants it.
	}
	return m, nil
}

func with(pairs amqp.Map, key, value any) amqp.Map {
	pairs = slices.DeleteFunc(pairs, func(pair amqp.Pair) bool { return pair.Key == key })
	return append(pairs, amqp.Pair{Key: key, Value: value})
}

func withNote(notes amqp.Map, name string, value any) amqp.Map {
	return with(notes, amqp.Symbol(name), value)
}

// composeMessage undoes readMessage.
func composeMessage(out messaging.Outgoing) (m amqp.Message, err error) {
	m.Durable, m.Priority = out.Persistent, uint8(out.Priority)
	m.Standard[amqp.CreationTime] = amqp.Timestamp(cmp.Or(out.Sent, time.Now()).UnixMilli())
	if !out.Expires.IsZero() {
		m.Standard[amqp.ExpiryTime] = amqp.Timestamp(out.Expires.UnixMilli())
	}
	if m.Body, err = sectionsOf(out.Message); err != nil {
		return m, err
	}
	if jmsType := jmsTypeOf(out.Message); jmsType != nil {
		m.Annotations = withNote(m.Annotations, jmsTypeNote, jmsType)
	}
	if out.Kind == messaging.ObjectKind {
		m.Standard[amqp.ContentType] = amqp.Symbol(javaObject)
	} else if len(m.Body) == 0 {
		m.Standard[amqp.ContentType] = amqp.Symbol(noContent)
	}
	for _, name := range slices.Sorted(maps.Keys(out.Headers)) {
		if err := putHeader(&m, name, out.Headers[name], out.Types[name]); err != nil {
			return m, fmt.Errorf("in its header %.40q, %w", name, err)
		}
	}
	if out.Key != "" {
		m.Properties = with(m.Properties, duplicateKey, out.Key)
	}
	return m, putID(&m, out.ID, out.IDType)
}

// part is where in an AMQP message a header belongs.
type part int

const (
	applicationProperty part = iota
	standardProperty
	annotation
	footer
)

func partOf(name string) part {
	switch {
	case slices.ContainsFunc(standardFields, func(f standardField) bool { return f.name == name }):
		return standardProperty
	case strings.HasPrefix(name, annotationPrefix):
		return annotation
	case strings.HasPrefix(name, footerPrefix):
		return footer
	default:
		return applicationProperty
	}
}

func putHeader(m *amqp.Message, name, text string, kind amqp.Type) error {
	for _, field := range standardFields {
		if name == field.name || (name == field.stompName && kind == "") {
			return putStandardField(m, field, text, kind)
		}
	}
	value, err := kind.Parse(text)
	switch {
	case name == frame.ContentType && kind == "":
		m.Properties = with(m.Properties, contentType, value)
	case schedules[name] != "" && kind == "":
		value, err = amqp.Long.Parse(text)
		m.Annotations = withNote(m.Annotations, schedules[name], value)
	case partOf(name) == annotation:
		m.Annotations = withNote(m.Annotations, strings.TrimPrefix(name, annotationPrefix), value)
	case partOf(name) == footer:
		m.Footer = withNote(m.Footer, strings.TrimPrefix(name, footerPrefix), value)
	case !isBookkeeping(name):
		m.Properties = append(m.Properties, amqp.Pair{Key: name, Value: value})
	}
	return err
}

// putStandardField heeds a header's type only for a correlation ID. AMQP fixes the others'.
func putStandardField(m *amqp.Message, field standardField, text string, kind amqp.Type) (err error) {
	if field.index != amqp.CorrelationID || !slices.Contains([]amqp.Type{"uuid", "ulong", "binary"}, kind) {
		kind = field.usual
	}
	for i, prefix := range replyKinds {
		if address, isOfKind := strings.CutPrefix(text, prefix); isOfKind && field.index == amqp.ReplyTo {
			text, m.Annotations = address, withNote(m.Annotations, jmsReplyToNote, int8(i))
		}
	}
	m.Standard[field.index], err = kind.Parse(text)
	return err
}

func putID(m *amqp.Message, id, idType string) (err error) {
	parsed, isUUID := parseUUID(id)
	switch {
	case idType == standInIDType && id == event.Unknown:
	case idType == standInIDType:
		m.Properties = with(m.Properties, stomp.HeaderMessageID, id)
	case idType == "" && isUUID:
		m.Standard[amqp.MessageID] = parsed
	case idType == "ulong":
		m.Standard[amqp.MessageID], err = amqp.Type(idType).Parse(strings.TrimPrefix(id, ulongIDPrefix))
	case idType == "binary":
		m.Standard[amqp.MessageID], err = hex.DecodeString(strings.TrimPrefix(id, binaryIDPrefix))
	case idType == openWireIDType:
		m.Standard[amqp.MessageID], m.Properties = id, with(m.Properties, openWireID, id)
	default:
		m.Standard[amqp.MessageID] = id
	}
	return err
}

// editedCopy has a new ID, of a form that the original's consumer shows as it is.
func (e *entry) editedCopy(content messaging.Content, queue string) messaging.Outgoing {
	for name := range e.Types {
		if value, kept := content.Headers[name]; kept && content.Types[name] == "" && isReserved(name) {
			content = content.WithTypedHeader(name, value, amqp.String) // It stays the sender's property.
		}
	}
	out := e.Edited(content, queue)
	switch e.IDType {
	case "", standInIDType:
	case openWireIDType: // a connection, then numbers for the session, the producer and the message
		out.ID, out.IDType = out.ID+":1:1:1:1", openWireIDType
	default:
		out.IDType = string(amqp.String)
	}
	return out
}
