package wire

import (
	"encoding/json"
	"strings"

	"acklab/internal/messaging"
)

// formHeader carries, as JSON, what a frame has no other place for. Only lab reads it.
const formHeader = "labTypes"

type form struct {
	messaging.Form
	IDType  string            `json:"idType,omitempty"`
	Text    bool              `json:"text,omitempty"`
	Headers map[string]string `json:"headers,omitempty"` // those that do not fit a frame
}

func fitsFrame(name, value string) bool {
	return IsSendersOwn(name) && !strings.Contains(name+value, "\x00")
}

func formOf(m messaging.Message) string {
	carried := form{Form: m.Form, IDType: m.IDType, Text: m.Text, Headers: map[string]string{}}
	for name := range m.Types {
		if !fitsFrame(name, m.Headers[name]) {
			carried.Headers[name] = m.Headers[name]
		}
	}
	encoded, _ := json.Marshal(carried)
	return string(encoded)
}

func readForm(header string, m *messaging.Message) {
	carried := form{Headers: m.Headers}
	if header != "" && json.Unmarshal([]byte(header), &carried) == nil {
		m.Form, m.IDType, m.Text = carried.Form, carried.IDType, carried.Text
	}
}
