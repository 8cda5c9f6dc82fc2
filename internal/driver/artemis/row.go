package artemis

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/amqp"
	"acklab/internal/event"
	"acklab/internal/messaging/wire"
	"acklab/internal/platform/jvm"
	"acklab/internal/stomp"
)

// row is one message as management lists it: with the broker's ID, and without the body.
type row struct {
	fields     map[string]any // Artemis's own
	properties map[string]any
	// hasWholeBody is for what a core browser shows. Management shows the start of some bodies.
	hasWholeBody bool
}

// listingFields are those that listMessagesAsJSON puts among the properties.
var listingFields = []string{
	"address", "messageID", "type", "priority", "durable", "expiration", "timestamp", "userID",
}

// Artemis's message types.
const (
	untyped    = 0
	objectType = 2
	textType   = 3
	bytesType  = 4
	mapType    = 5
	streamType = 6
)

// rowOfJSON takes over the values. JSON does not tell a number's width.
func rowOfJSON(values map[string]any) row {
	r := row{fields: make(map[string]any, len(listingFields)), properties: values}
	for name, value := range values {
		switch typed := value.(type) {
		case json.Number:
			if values[name], _ = amqp.Long.Parse(string(typed)); values[name] == nil {
				values[name], _ = typed.Float64()
			}
		case []any, map[string]any:
			values[name] = fmt.Sprint(typed)
		}
	}
	for _, name := range listingFields {
		r.fields[name] = values[name]
		delete(values, name)
	}
	return r
}

// rowOfComposite reads what browse answers for one message: a CompositeData, in Java's serialisation.
func rowOfComposite(encoded []byte) (row, error) {
	encoded = bytes.ReplaceAll(encoded, []byte(`\n`), nil) // Older releases break its lines, which JSON then escapes.
	stream, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if err != nil {
		return row{}, err
	}
	composite, err := jvm.Deserialize(stream)
	r := row{fields: contentsOf(composite), properties: map[string]any{}}
	for _, field := range r.fields {
		table, _ := field.(*jvm.Object)
		rows, _ := table.Field("dataMap").(*jvm.Object)
		for i := 1; rows != nil && i < len(rows.Extra); i += 2 {
			property := contentsOf(rows.Extra[i])
			r.properties[amqp.Text(property["key"])] = property["value"]
		}
	}
	if r.fields["protocol"] == "AMQP" { // Its type is a guess.
		delete(r.fields, "type")
	}
	return r, err
}

func contentsOf(composite any) map[string]any {
	object, _ := composite.(*jvm.Object)
	sorted, _ := object.Field("contents").(*jvm.Object)
	contents := map[string]any{}
	for i := 1; sorted != nil && i < len(sorted.Extra); i += 2 {
		contents[amqp.Text(sorted.Extra[i-1])] = sorted.Extra[i]
	}
	return contents
}

func wholeNumber(value any) (int64, bool) {
	_, text := amqp.Format(value)
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

func (r row) number(field string) int64 {
	n, _ := wholeNumber(r.fields[field])
	return n
}

// cutShort is how a listing ends a long value.
var cutShort = regexp.MustCompile(`, \+ \d+ more$`)

func (r row) entry() entry {
	e := readMessage(r.message())
	e.Number, e.Kind, e.Text = r.number("messageID"), "", r.number("type") == textType
	e.BrokerID = strconv.FormatInt(e.Number, 10)
	if e.ID == event.Unknown {
		e.ID = e.BrokerID
	}
	e.Footprint = footprint(int(r.number("persistentSize")))
	for name, value := range e.Headers {
		if strings.HasSuffix(value, " more") && cutShort.MatchString(value) {
			e.CutShort = append(e.CutShort, name)
		}
	}
	return e
}

// The standard fields that a row has among its properties: of a core message, and of an AMQP one.
var (
	coreFields = map[string]int{
		"JMSType": amqp.Subject, "JMSCorrelationID": amqp.CorrelationID, "JMSReplyTo": amqp.ReplyTo,
		wire.ArtemisGroup: amqp.GroupID, groupSequence: amqp.GroupSequence,
	}
	nativeFields = map[string]int{
		"subject": amqp.Subject, "correlationId": amqp.CorrelationID, "replyTo": amqp.ReplyTo, "to": amqp.To,
		"groupId": amqp.GroupID, "groupSequence": amqp.GroupSequence, "replyToGroupId": amqp.ReplyToGroupID,
		"contentType": amqp.ContentType, "contentEncoding": amqp.ContentEncoding,
		"creationTime": amqp.CreationTime, "absoluteExpiryTime": amqp.ExpiryTime,
	}
	nativePrefixes = []string{"applicationProperties", "extraProperties", "messageAnnotations", "properties"}
)

// message is the row as a browse would show it, so that one reader serves both.
func (r row) message() amqp.Message {
	m := amqp.Message{Durable: r.fields["durable"] == true, Priority: uint8(r.number("priority"))}
	isNative, standard := r.fields["type"] == nil, coreFields
	if isNative {
		standard = nativeFields
	} else {
		m.Properties = with(m.Properties, stomp.HeaderDeliveryCount, nil)
	}
	for name, value := range r.properties {
		prefix, rest, _ := strings.Cut(name, ".")
		if isNative && slices.Contains(nativePrefixes, prefix) {
			name = rest
		}
		switch index, isStandard := standard[name]; {
		case isStandard && prefix != "applicationProperties":
			m.Standard[index] = value
		case isNative && strings.HasPrefix(name, "x-opt-"):
			if name != jmsTypeNote {
				m.Annotations = withNote(m.Annotations, name, value)
			}
		default:
			m.Properties = append(m.Properties, amqp.Pair{Key: name, Value: value})
		}
	}
	if m.Standard[amqp.GroupSequence] == int32(0) || m.Standard[amqp.GroupSequence] == int64(0) {
		m.Standard[amqp.GroupSequence] = uint32(0)
	}
	if replyTo, isText := m.Standard[amqp.ReplyTo].(string); isText {
		m.Standard[amqp.ReplyTo] = strings.TrimPrefix(replyTo, replyKinds[0])
	}
	if id := cmp.Or(amqp.Text(r.properties[nativeID]), amqp.Text(r.fields["userID"])); id != "" {
		m.Standard[amqp.MessageID] = strings.Replace(id, "ID:ID:", "ID:", 1)
	}
	m.Standard[amqp.CreationTime] = amqp.Timestamp(r.number("timestamp"))
	m.Standard[amqp.ExpiryTime] = amqp.Timestamp(r.number("expiration"))
	return m
}

// footprint bounds the memory that Artemis counts for a message of that size. A large one's body stays on disk.
func footprint(size int) int {
	const overhead, largeMessage = 1500, 250 << 10
	return overhead + 2*min(size, largeMessage)
}
