package amqp

// Message is the sections of the specification's part 3, less the delivery annotations, which are for one hop.
type Message struct {
	Durable       bool
	Priority      uint8
	DeliveryCount uint32 // of the attempts that failed
	Annotations   Map
	Standard      [standardFields]any
	Properties    Map // the application's
	Body          []Section
	Footer        Map
}

// The indexes of Message.Standard.
const (
	MessageID = iota
	UserID
	To
	Subject
	ReplyTo
	CorrelationID
	ContentType
	ContentEncoding
	ExpiryTime
	CreationTime
	GroupID
	GroupSequence
	ReplyToGroupID
	standardFields
)

// Section is one part of a body.
type Section struct {
	Code  uint64 // Data, Sequence or Value
	Value any
}

// The sections.
const (
	header uint64 = 0x70 + iota
	deliveryAnnotations
	annotations
	standard
	properties
	Data
	Sequence
	Value
	footer
)

// sectionNames may stand in for the codes.
var sectionNames = map[Symbol]uint64{
	"amqp:header:list": header, "amqp:delivery-annotations:map": deliveryAnnotations,
	"amqp:message-annotations:map": annotations, "amqp:properties:list": standard,
	"amqp:application-properties:map": properties, "amqp:data:binary": Data,
	"amqp:amqp-sequence:list": Sequence, "amqp:amqp-value:*": Value, "amqp:footer:map": footer,
}

const defaultPriority = 4

// DecodeMessage returns, with an error too, the sections that it could read.
func DecodeMessage(payload []byte) (Message, error) {
	m := Message{Priority: defaultPriority}
	for len(payload) > 0 {
		value, rest, err := Decode(payload)
		if err == nil {
			err = m.add(value)
		}
		if err != nil {
			return m, err
		}
		payload = rest
	}
	return m, nil
}

func (m *Message) add(section any) error {
	described, _ := section.(Described)
	code, fields := fieldsOf(section)
	if name, named := described.Descriptor.(Symbol); named {
		code = sectionNames[name]
	}
	pairs, isMap := described.Value.(Map)
	if described.Value != nil && !isMap && (code == annotations || code == properties || code == footer) ||
		described.Value != nil && fields == nil && (code == header || code == standard) {
		return ErrMalformed
	}
	switch code {
	case header:
		m.Durable = fields.At(0) == true
		if priority, given := fields.At(1).(uint8); given {
			m.Priority = priority
		}
		m.DeliveryCount, _ = fields.At(4).(uint32)
	case deliveryAnnotations:
	case annotations:
		m.Annotations = pairs
	case standard:
		copy(m.Standard[:], fields)
	case properties:
		m.Properties = pairs
	case Data, Sequence, Value:
		m.Body = append(m.Body, Section{code, described.Value})
	case footer:
		m.Footer = pairs
	default:
		return ErrMalformed
	}
	return nil
}

// Encode makes a transfer's payload.
func (m Message) Encode() []byte {
	out := Append(nil, composite(header, m.Durable, m.Priority))
	out = appendMapSection(out, annotations, m.Annotations)
	out = Append(out, composite(standard, m.Standard[:]...))
	out = appendMapSection(out, properties, m.Properties)
	for _, section := range m.Body {
		out = Append(out, Described{section.Code, section.Value})
	}
	return appendMapSection(out, footer, m.Footer)
}

func appendMapSection(out []byte, code uint64, pairs Map) []byte {
	if len(pairs) == 0 {
		return out
	}
	return Append(out, Described{code, pairs})
}
