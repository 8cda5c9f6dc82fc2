package stomp

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"
)

var small = Limits{Header: 200, Body: 50}

func TestBadFramesAreNamed(t *testing.T) {
	for input, phrase := range map[string]string{
		"GET / HTTP/1.1\r\n":                            "not a STOMP command",
		"SEND\ncontent-length:4294967296\n\n":           "body size limit",
		"SEND\n\n" + strings.Repeat("x", 51) + "\x00":   "body size limit",
		"SEND\n" + strings.Repeat("a:b\n", 60):          "header size limit",
		"SEND\na:" + strings.Repeat("b", 20_000) + "\n": "header size limit",
		"SEND\ncontent-length:-1\n\n\x00":               "not a number",
		"SEND\ncontent-length:1\n\nab\x00":              "longer than",
		"SEND\na:\\t\n\n\x00":                           "undefined escape",
		"SEND\nnothing\n\n\x00":                         "not a header",
	} {
		_, err := NewReader(strings.NewReader(input), small).Read()
		if named, ok := errors.AsType[FrameError](err); !ok || !strings.Contains(string(named), phrase) {
			t.Errorf("%.40q gave %v", input, err)
		}
	}
}

func TestConnectHeadersAreNotEscaped(t *testing.T) {
	const password = `a:b\c`
	encoded, _ := new(Encoder).Encode(frame.New(frame.CONNECT, frame.Passcode, password))
	f, err := NewReader(bytes.NewReader(encoded), small).Read()
	if err != nil || !bytes.Contains(encoded, []byte(password)) || f.Header.Get(frame.Passcode) != password {
		t.Errorf("%q read as %v, %v", encoded, f, err)
	}
}

// Whatever the reader accepts is within the limits, and reads the same once written again.
func FuzzReader(f *testing.F) {
	f.Add([]byte("\n\r\nSEND\r\na\\cb:c\\n\\\\\r\ncontent-length:3\r\n\r\nx\x00y\x00\nACK\nid:1\n\n\x00"))
	f.Add([]byte("CONNECT\npasscode:a:b\\\n\n\x00"))
	f.Add([]byte("SEND\ncontent-length:99999999999\n\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		reader := NewReader(bytes.NewReader(input), small)
		for first, err := reader.Read(); err == nil; first, err = reader.Read() {
			encoded, err := new(Encoder).Encode(first)
			if err != nil && !escapesHeaders(first.Command) {
				continue // A bare carriage return, which these frames cannot escape.
			}
			second, err := NewReader(bytes.NewReader(encoded), Limits{Header: 1000, Body: small.Body}).Read()
			if err != nil || !reflect.DeepEqual(first, second) {
				t.Fatalf("%q read as %v, then as %v, %v", input, first, second, err)
			}
		}
	})
}
