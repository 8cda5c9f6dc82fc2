package artemis

import (
	"errors"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
)

const untypedBody = "it is a core message of no JMS type, whose body Artemis does not show"

func (r *reader) readBody() {
	sections, jmsType := r.m.Body, r.m.Annotations.Get(jmsTypeNote)
	isObject := amqp.Text(r.m.Standard[amqp.ContentType]) == javaObject
	switch {
	case len(sections) == 0 && isObject:
		r.Kind = messaging.ObjectKind
	case len(sections) == 0 && jmsType == jmsBytes:
	case len(sections) == 0:
		r.Kind, r.Text = messaging.NoBody, jmsType == jmsText
	case r.converted && jmsType == jmsMessage:
		r.hideBody(untypedBody)
	case sections[0].Code == amqp.Data:
		r.readData(isObject)
	case sections[0].Code == amqp.Value:
		r.readValue(sections[0].Value, isObject, jmsType)
	case len(sections) == 1:
		r.readStructure(messaging.StreamKind, sections[0].Value)
	default:
		var sequences amqp.List
		for _, section := range sections {
			sequences = append(sequences, section.Value)
		}
		r.readStructure(messaging.SequenceKind, sequences)
	}
}

func (r *reader) readData(isObject bool) {
	for _, section := range r.m.Body {
		data, _ := section.Value.([]byte)
		r.Body = append(r.Body, data...)
	}
	if isObject {
		r.Kind = messaging.ObjectKind
	} else if r.m.Properties.Get(compressed) == true && r.m.Properties.Get(largeSize) != int64(len(r.Body)) {
		r.hideBody("its sender compressed it, and Artemis shows only a part")
	}
}

func (r *reader) readValue(value any, isObject bool, jmsType any) {
	switch value := value.(type) {
	case string:
		r.Body, r.Text = []byte(value), true
	case nil:
		r.Kind, r.Text = messaging.NoBody, jmsType != jmsMessage
	case []byte:
		r.Body, r.Kind = value, messaging.BinaryValue
		if isObject {
			r.Kind = messaging.ObjectKind
		}
	case amqp.Map:
		r.readStructure(messaging.MapKind, value)
	default:
		r.readStructure(messaging.ValueKind, value)
		if _, isList := value.(amqp.List); isList && jmsType == jmsStream {
			r.Kind = messaging.StreamKind
		}
	}
}

func (r *reader) readStructure(kind messaging.Kind, value any) {
	r.Kind = kind
	r.Body, r.FieldTypes = amqp.ToJSON(value)
}

var errNotList = errors.New("its body must be a JSON list")

// sectionsOf undoes readBody.
func sectionsOf(m messaging.Message) ([]amqp.Section, error) {
	switch {
	case m.Kind.IsStructured():
		return structuredSections(m.Content)
	case m.Kind == messaging.NoBody && m.Text:
		return []amqp.Section{{Code: amqp.Value}}, nil
	case m.Kind == messaging.NoBody:
		return nil, nil
	case m.Kind == messaging.BinaryValue:
		return []amqp.Section{{Code: amqp.Value, Value: m.Body}}, nil
	case m.Kind == "" && m.Text:
		return []amqp.Section{{Code: amqp.Value, Value: string(m.Body)}}, nil
	default:
		return []amqp.Section{{Code: amqp.Data, Value: m.Body}}, nil
	}
}

func structuredSections(c messaging.Content) (sections []amqp.Section, err error) {
	value, err := amqp.FromJSON(c.Body, c.FieldTypes)
	if err != nil || c.Kind == messaging.MapKind || c.Kind == messaging.ValueKind {
		return []amqp.Section{{Code: amqp.Value, Value: value}}, err
	}
	sequences := amqp.List{value}
	if list, isList := value.(amqp.List); isList && c.Kind == messaging.SequenceKind {
		sequences = list
	}
	for _, sequence := range sequences {
		if _, isList := sequence.(amqp.List); !isList {
			return nil, errNotList
		}
		sections = append(sections, amqp.Section{Code: amqp.Sequence, Value: sequence})
	}
	return sections, nil
}

// jmsTypeOf is nil where a JMS client goes by the content type.
func jmsTypeOf(m messaging.Message) any {
	contentType, hasContentType := m.Headers[amqpContentType]
	switch {
	case m.Kind == messaging.MapKind:
		return jmsMap
	case m.Kind == messaging.StreamKind:
		return jmsStream
	case m.Kind == messaging.ObjectKind:
		return jmsObject
	case m.Kind.IsStructured():
		return nil
	case m.Text:
		return jmsText
	case m.Kind == messaging.NoBody:
		return jmsMessage
	case hasContentType && contentType != "application/octet-stream":
		return nil
	default:
		return jmsBytes
	}
}
