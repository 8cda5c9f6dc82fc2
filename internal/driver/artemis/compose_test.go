package artemis

import (
	"fmt"
	"testing"
	"time"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
)

func TestAMessageIsReadAsItWasComposed(t *testing.T) {
	plain := messaging.NewMessage(messaging.Content{Headers: map[string]string{}, Body: []byte("hello")})
	for name, change := range map[string]func(*messaging.Message){
		"text":      func(*messaging.Message) {},
		"bytes":     func(m *messaging.Message) { m.Text = false },
		"null text": func(m *messaging.Message) { m.Kind, m.Body = messaging.NoBody, nil },
		"no body":   func(m *messaging.Message) { m.Kind, m.Body, m.Text = messaging.NoBody, nil, false },
		"object":    func(m *messaging.Message) { m.Kind, m.Text = messaging.ObjectKind, false },
		"string ID": func(m *messaging.Message) { m.ID, m.IDType = "a", "string" },
		"binary ID": func(m *messaging.Message) { m.ID, m.IDType = "ID:AMQP_BINARY:0A", "binary" },
		"OpenWire":  func(m *messaging.Message) { m.ID, m.IDType = "ID:a:1:1:1:1", openWireIDType },
		"JMS fields": func(m *messaging.Message) {
			m.Content = m.WithHeader("type", "a").WithHeader("reply-to", "topic://b")
		},
		"a property with a field's name": func(m *messaging.Message) {
			m.Content = m.WithTypedHeader("type", "mine", amqp.String).WithHeader("JMSType", "theirs")
		},
		"an annotation": func(m *messaging.Message) {
			m.Content = m.WithTypedHeader(annotationPrefix+"x-opt-n", "1", "short")
		},
		"map": func(m *messaging.Message) {
			m.Kind, m.Text, m.Body = messaging.MapKind, false, []byte(`{"b":1,"a":"x"}`)
			m.FieldTypes = map[string]amqp.Type{"/b": "byte", "/a": "char"}
		},
	} {
		sent := plain
		change(&sent)
		composed, err := composeMessage(messaging.Outgoing{Message: sent, Sent: time.UnixMilli(5)})
		read := readPayload(composed.Encode())
		if err != nil || fmt.Sprintf("%+v", read.Message) != fmt.Sprintf("%+v", sent) || read.Timestamp != 5 ||
			read.Opaque != "" {
			t.Errorf("%s: %v\nsent %+v\nread %+v", name, err, sent, read)
		}
	}
}
