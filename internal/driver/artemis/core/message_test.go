package core

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAMessageIsReadWholeOrNotAtAll(t *testing.T) {
	stored := append(packet{}.int(13+2), "hi"...).long(7).flags(true).simpleString("DLQ").flags(true)
	stored = append(append(stored, make([]byte, 16)...), 3, 1)
	stored = append(stored.long(0).long(99), 4).flags(true).int(2)
	stored = append(stored.simpleString("näme"), stringValue).simpleString("😀")
	stored = append(stored.simpleString("n"), intValue).int(-1)
	want := &Message{
		Number: 7, UserID: "ID:00000000-0000-0000-0000-000000000000", Type: 3, Timestamp: 99, Body: []byte("hi"),
		Properties: map[string]any{"näme": "😀", "n": int32(-1)},
	}
	got, err := decodeMessage(&decoder{rest: stored})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(err, diff)
	}
	for length := range stored {
		if _, err := decodeMessage(&decoder{rest: stored[:length]}); err == nil {
			t.Errorf("its first %d bytes passed for a message", length)
		}
	}
}

func TestAByteArrayIsFoundAfterATextOfAnyLength(t *testing.T) {
	for _, length := range []int{0, 8, 9, 4094, 4095} {
		stream := packet{stringValue}.optionalText(strings.Repeat("é", length))
		if !IsStreamWithoutBytes(stream) || IsStreamWithoutBytes(append(stream, bytesValue).int(0)) {
			t.Errorf("a text of %d characters was misread", length)
		}
	}
}
