package artemis

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"
	"github.com/google/uuid"

	"acklab/internal/amqp"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

// entry is one message of a queue. Its fields are exported for gob.
type entry struct {
	messaging.Stored
	Number    int64  // the broker's ID, which a browse does not tell; 0 if unknown
	Timestamp int64  // as filters see it
	Mark      string // a filter that tells it from others with its timestamp
	Twin      bool   // no filter picks it alone
	Footprint int    // at most what it takes of the broker's memory

	Original     string // the broker's ID for it before its last move
	Digest       string // of what a move leaves as it is; "" if it was only listed
	Replaces, To string // of an edited copy in a staging queue
	PinnedOrigin bool   // a property names its origin, and a later move will not update that
}

// The values of Message.IDType, beside AMQP's types. "" is a UUID, which Artemis's JMS client reads.
const (
	openWireIDType = "openwire"
	standInIDType  = "none" // the sender gave it no ID
)

// reader makes an entry of an AMQP message, or of what Artemis made of another protocol's.
type reader struct {
	entry
	m         amqp.Message
	converted bool
}

func readMessage(m amqp.Message) entry {
	r := reader{m: m}
	r.converted = slices.ContainsFunc(m.Properties, func(p amqp.Pair) bool { return p.Key == stomp.HeaderDeliveryCount })
	r.Persistent, r.Priority, r.Headers = m.Durable, int(m.Priority), map[string]string{}
	if created, _ := m.Standard[amqp.CreationTime].(amqp.Timestamp); created != 0 {
		r.Timestamp, r.Sent = int64(created), time.UnixMilli(int64(created))
	}
	if expiry, _ := m.Standard[amqp.ExpiryTime].(amqp.Timestamp); expiry > 0 {
		r.Expires = time.UnixMilli(int64(expiry))
	}
	r.readHistory()
	r.readID()
	r.readProperties()
	r.readStandardFields()
	r.readBody()
	r.readAnnotations()
	return r.entry
}

// readHistory believes the later of two moves: a client that sends a dead letter again passes its marks on.
func (r *reader) readHistory() {
	properties, notes := r.m.Properties, r.m.Annotations
	byProperty, _ := properties.Get(originalID).(int64)
	byNote, _ := notes.Get(originalIDNote).(int64)
	r.From = amqp.Text(properties.Get(originalQueue))
	switch {
	case byNote > byProperty:
		r.Original, r.From = strconv.FormatInt(byNote, 10), amqp.Text(notes.Get(originalQueueNote))
		r.Mark = movedFrom(`"m.`+originalIDNote+`"`, r.Original, `"m.`+originalQueueNote+`"`, r.From)
	case byProperty > 0:
		r.Original = strconv.FormatInt(byProperty, 10)
		r.Mark = movedFrom(originalID, r.Original, originalQueue, r.From)
	default:
		r.From = cmp.Or(r.From, amqp.Text(notes.Get(originalQueueNote)))
		r.Mark = markByID(properties.Get(stomp.HeaderMessageID), r.m.Standard[amqp.MessageID])
		if properties.Get(originalID) != nil {
			r.Mark = ""
		}
	}
	r.From = origin(r.From)
	r.PinnedOrigin = !r.converted && properties.Get(originalAddress) != nil
	r.Replaces = amqp.Text(cmp.Or(properties.Get(stagedReplaces), notes.Get(stagedReplacesNote)))
	r.To = amqp.Text(cmp.Or(properties.Get(stagedTo), notes.Get(stagedToNote)))
}

// readID takes the ID that a consumer with the sender's client would get.
func (r *reader) readID() {
	if r.ID = amqp.Text(r.m.Properties.Get(openWireID)); r.ID != "" {
		r.IDType = openWireIDType
		return
	}
	switch id := r.m.Standard[amqp.MessageID].(type) {
	case uuid.UUID:
		r.ID = "ID:" + id.String()
	case uint64:
		r.ID, r.IDType = ulongIDPrefix+strconv.FormatUint(id, 10), "ulong"
	case []byte:
		r.ID, r.IDType = binaryIDPrefix+strings.ToUpper(hex.EncodeToString(id)), "binary"
	case string:
		r.ID = id
		if _, isUUID := parseUUID(id); !isUUID || !r.converted {
			r.IDType = string(amqp.String)
		}
	default:
		if r.ID = amqp.Text(r.m.Properties.Get(stomp.HeaderMessageID)); r.ID == "" {
			r.ID, r.IDType = cmp.Or(r.Original, event.Unknown), standInIDType
		}
	}
}

const (
	ulongIDPrefix  = "ID:AMQP_ULONG:"
	binaryIDPrefix = "ID:AMQP_BINARY:"
)

func parseUUID(id string) (uuid.UUID, bool) {
	parsed, err := uuid.Parse(strings.TrimPrefix(id, "ID:"))
	return parsed, err == nil && id == "ID:"+parsed.String()
}

// set gives a header its type, unless that is the one which it would get without.
func (r *reader) set(name string, value any, implied amqp.Type) {
	kind, text := amqp.Format(value)
	if _, taken := r.Headers[name]; taken || name == "" {
		r.Opaque = fmt.Sprintf("it has two headers named %.40q, or one with no name", name)
	}
	r.Headers[name] = text
	if kind == implied && !strings.Contains(name+text, "\x00") {
		return
	}
	if r.Types == nil {
		r.Types = map[string]amqp.Type{}
	}
	r.Types[name] = kind
}

func (r *reader) readProperties() {
	properties := r.m.Properties
	fromSTOMP := r.converted && properties.Get(frame.Destination) != nil &&
		(r.m.Standard[amqp.MessageID] == nil || properties.Get(stomp.HeaderMessageID) != nil)
	for _, property := range properties {
		switch name := amqp.Text(property.Key); {
		case isBookkeeping(name), fromSTOMP && slices.Contains(frameHeaders, name):
		case name == contentType && properties.Get(frame.ContentType) == nil:
			r.set(frame.ContentType, property.Value, amqp.String)
		case isReserved(name):
			r.set(name, property.Value, "")
		default:
			r.set(name, property.Value, amqp.String)
			if partOf(name) != applicationProperty {
				r.Opaque = fmt.Sprintf("its property %.40q has the name of one of AMQP's own fields", name)
			}
		}
	}
}

func (r *reader) readStandardFields() {
	standard := r.m.Standard
	if standard[amqp.GroupID] == nil && standard[amqp.GroupSequence] == uint32(0) { // as OpenWire gives every message
		standard[amqp.GroupSequence] = nil
	}
	if r.converted { // The broker's word on who sent it would not hold for a copy.
		standard[amqp.UserID] = nil
	}
	if implied := amqp.Text(standard[amqp.ContentType]); implied == javaObject || implied == noContent {
		standard[amqp.ContentType] = nil
	}
	if kind, _ := r.m.Annotations.Get(jmsReplyToNote).(int8); kind > 0 && int(kind) < len(replyKinds) {
		standard[amqp.ReplyTo] = replyKinds[kind] + amqp.Text(standard[amqp.ReplyTo])
	}
	for _, field := range standardFields {
		value := standard[field.index]
		text, isText := value.(string)
		_, taken := r.Headers[field.stompName]
		switch {
		case value == nil:
		case field.stompName != "" && isText && !taken && !strings.Contains(text, "\x00"):
			r.set(field.stompName, value, amqp.String)
		case field.usual == "symbol":
			r.set(field.name, value, field.usual)
		default:
			r.set(field.name, value, amqp.String)
		}
	}
}

func (r *reader) readAnnotations() {
	for _, note := range r.m.Annotations {
		name := amqp.Text(note.Key)
		if name == "" {
			r.Opaque = "it has an annotation with a number for a name"
		}
		if !isBookkeepingNote(name) && (name != jmsTypeNote || note.Value != jmsTypeOf(r.Message)) {
			r.set(annotationPrefix+name, note.Value, amqp.String)
		}
	}
	for _, note := range r.m.Footer {
		r.set(footerPrefix+amqp.Text(note.Key), note.Value, amqp.String)
	}
}

// hideBody marks a body as one that the broker does not show truly.
func (e *entry) hideBody(why string) {
	e.Body, e.FieldTypes, e.BodyUnknown, e.Opaque = nil, nil, true, why
}

// digest leaves out an ID that stands in for none, since a move changes that.
func (e *entry) digest() string {
	parts := []string{strconv.FormatInt(e.Timestamp, 10), strconv.Itoa(e.Priority), string(e.Kind), e.IDType}
	if e.IDType != standInIDType {
		parts = append(parts, e.ID)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		parts = append(parts, name, string(e.Types[name]), e.Headers[name])
	}
	sum := sha256.New()
	for _, part := range parts {
		sum.Write([]byte(strconv.Itoa(len(part)) + ":" + part))
	}
	sum.Write(e.Body)
	return digestPrefix + hex.EncodeToString(sum.Sum(nil)[:12])
}

const digestPrefix = "#"

func isDigest(tag string) bool { return strings.HasPrefix(tag, digestPrefix) }
