package artemis

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/stomp"
)

// entry is one message of a snapshot. Its fields are exported for gob.
type entry struct {
	messaging.Stored
	Number    int64  // BrokerID
	Timestamp int64  // as filters see it
	Mark      string // a filter that tells it from others with its timestamp
	Twin      bool   // no filter picks it alone
	Readable  bool   // STOMP can bring its body
	LargeSize int
	NamedID   bool // its ID is its sender's, and so survives a move

	Original     string // the BrokerID that it had before its last move
	Replaces, To string // of an edited copy in a staging queue
}

// Artemis's message types.
const (
	textType  = "3"
	bytesType = "4"
)

var otherTypes = map[string]string{
	"0": "an untyped core message", "2": "an ObjectMessage", "5": "a MapMessage", "6": "a StreamMessage",
}

// stompNames are the headers that Artemis stores under another name.
var stompNames = map[string]string{
	"JMSCorrelationID": "correlation-id", "JMSType": "type", "JMSReplyTo": "reply-to",
	"_AMQ_CONTENT_TYPE": frame.ContentType, wire.ArtemisGroup: messaging.GroupHeader,
}

func isRenamed(header string) bool {
	for _, name := range stompNames {
		if name == header {
			return true
		}
	}
	return false
}

const (
	jmsConnection = "__AMQ_CID" // on whatever Artemis's JMS client sent
	largeSize     = "_AMQ_LARGE_SIZE"
)

// bookkeeping describes one send or one stay on a queue, so a new send loses nothing without it.
var bookkeeping = []string{
	originalID, originalQueue, "_AMQ_ORIG_ADDRESS", "_AMQ_ORIG_ROUTING_TYPE", "_AMQ_ROUTING_TYPE", "_AMQ_ACTUAL_EXPIRY",
	"_AMQ_SCHED_DELIVERY",
	"_AMQ_DUPL_ID", "_AMQ_VALIDATED_USER", "_AMQ_INGRESS_TIMESTAMP", "_AMQ_PREFIX", jmsConnection, largeSize,
	stagedReplaces, stagedTo, stomp.HeaderMessageID, stomp.HeaderDeliveryCount,
}

// typedRow is a message in a management listing. JSON keeps text apart from the other types, which STOMP does not.
type typedRow map[string]any

func (row typedRow) text(key string) string {
	switch value := row[key].(type) {
	case nil:
		return ""
	case string:
		return value
	case json.Number:
		return string(value)
	default:
		return fmt.Sprint(value)
	}
}

func (row typedRow) number(key string) int64 {
	n, _ := strconv.ParseInt(row.text(key), 10, 64)
	return n
}

func (row typedRow) entry() entry {
	kind := row.text("type")
	e := entry{
		Number: row.number("messageID"), Timestamp: row.number("timestamp"), LargeSize: int(row.number(largeSize)),
		Readable: (kind == textType || kind == bytesType) && row["_AMQ_LARGE_COMPRESSED"] != true,
		Original: row.text(originalID), Replaces: row.text(stagedReplaces), To: row.text(stagedTo), Mark: row.mark(),
	}
	sendersID := cmp.Or(row.text(stomp.HeaderMessageID), row.text("userID"))
	e.BrokerID, e.NamedID = row.text("messageID"), sendersID != ""
	e.ID = cmp.Or(sendersID, e.Original, e.BrokerID)
	e.Persistent, e.Priority, e.Text = row["durable"] == true, int(row.number("priority")), kind == textType
	// An AMQP message lists Artemis's properties under a prefix.
	e.From = origin(cmp.Or(row.text(originalQueue), row.text("extraProperties."+originalQueue)))
	if e.Timestamp > 0 {
		e.Sent = time.UnixMilli(e.Timestamp)
	}
	if expires := row.number("expiration"); expires > 0 {
		e.Expires = time.UnixMilli(expires)
	}
	e.Headers = map[string]string{}
	for key := range row {
		if slices.Contains(listingFields, key) || slices.Contains(bookkeeping, key) {
			continue
		}
		name, value := cmp.Or(stompNames[key], key), row.text(key)
		if wire.IsSendersOwn(name) {
			e.Headers[name] = value
		}
		if strings.Contains(name, "\x00") || strings.Contains(value, "\x00") {
			e.Readable, e.Opaque = false, fmt.Sprintf("its property %.40q holds a NUL", key)
		}
		e.Opaque = max(e.Opaque, row.harmTo(key)) // Any one reason, but always the same.
	}
	if kind != textType && kind != bytesType {
		e.Opaque = "it is " + cmp.Or(otherTypes[kind], "in another protocol's format, such as AMQP's")
	}
	return e
}

// harmTo says why a property would not survive being sent again over STOMP; "" if it would.
func (row typedRow) harmTo(key string) string {
	_, isText := row[key].(string)
	switch {
	case stompNames[key] == "" && strings.HasPrefix(key, "_AMQ_"):
		return fmt.Sprintf("it has Artemis's property %.40q", key)
	case !isText:
		return fmt.Sprintf("its property %.40q is not a string", key)
	case isRenamed(key), stompNames[key] == "" && !wire.IsSendersOwn(key) && row[jmsConnection] != nil:
		return nameClash(key)
	default:
		return ""
	}
}

func nameClash(key string) string {
	return fmt.Sprintf("its property %.40q has a name that STOMP or Artemis uses for something else", key)
}

// mark is "" when filters may see the message otherwise than the listing does.
func (row typedRow) mark() string {
	const longestID = 200
	_, moved := row[originalID].(json.Number)
	userID, labID := row.text("userID"), row[stomp.HeaderMessageID]
	switch id, isText := labID.(string); {
	case row["type"] == nil, row[originalID] != nil && !moved:
		return ""
	case moved && row[originalQueue] != nil:
		return originalID + "=" + row.text(originalID) + " AND " + originalQueue + "=" + quoted(row.text(originalQueue))
	case moved, len(userID) > longestID, strings.HasPrefix(userID, "ID:ID:"):
		return ""
	case userID != "":
		return userIDIs + quoted(userID) + " AND " + neverMoved
	case isText && id != "" && len(id) <= longestID && !strings.Contains(id, "\x00"):
		return stomp.HeaderMessageID + "=" + quoted(id) + " AND " + neverMoved
	case labID == nil:
		return stomp.HeaderMessageID + " IS NULL AND " + neverMoved
	default:
		return ""
	}
}

// complete adds the body, and the sender's properties that a listing's own fields cover up.
func (e *entry) complete(f *frame.Frame) {
	e.Body = f.Body
	if e.Text && slices.Contains(e.Body, 0) {
		e.Opaque = "it is a TextMessage that holds a NUL"
	}
	for _, name := range listingFields {
		values := f.Header.GetAll(name)
		switch _, listed := e.Headers[name]; {
		case len(values) > 1:
			e.Opaque = cmp.Or(e.Opaque, nameClash(name))
		case len(values) == 1 && !listed && wire.IsSendersOwn(name):
			e.Headers[name] = values[0]
			if isRenamed(name) || !isSurelyText(values[0]) {
				e.Opaque = cmp.Or(e.Opaque, nameClash(name))
			}
		}
	}
}

// isSurelyText reports whether no property of another type reads the same.
func isSurelyText(value string) bool {
	_, err := strconv.ParseFloat(value, 64)
	return err != nil && value != "" && value != "true" && value != "false" && value[0] != '['
}
