package stomp

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"
)

// Encoder turns frames into bytes, so that several can leave in one write.
type Encoder struct {
	Version Version // "" for 1.2
	buffer  bytes.Buffer
}

// go-stomp's writer escapes as 1.2 does, whatever the version and the command.
var (
	escape12   = strings.NewReplacer("\r", `\r`, "\n", `\n`, ":", `\c`, `\`, `\\`)
	escape11   = strings.NewReplacer("\n", `\n`, ":", `\c`, `\`, `\\`)
	escapeNone = strings.NewReplacer()
	// 1.0 has no escapes. It borrows them only where the text would otherwise forge a header.
	escapeKey10   = strings.NewReplacer("\n", `\n`, ":", `\c`)
	escapeValue10 = strings.NewReplacer("\n", `\n`)
)

// Encode returns the frames in a slice that lasts until the next call.
func (e *Encoder) Encode(frames ...*frame.Frame) ([]byte, error) {
	e.buffer.Reset()
	for _, f := range frames {
		if err := e.encode(f); err != nil {
			return nil, err
		}
	}
	return e.buffer.Bytes(), nil
}

func (e *Encoder) encode(f *frame.Frame) error {
	keys, values, forbidden := escape12, escape12, "\x00"
	switch {
	case !escapesHeaders(f.Command):
		keys, values, forbidden = escapeNone, escapeNone, "\x00\r\n"
	case e.Version == V11:
		keys, values = escape11, escape11
	case e.Version == V10:
		keys, values = escapeKey10, escapeValue10
	}
	e.buffer.WriteString(f.Command + "\n")
	for i := range f.Header.Len() {
		key, value := f.Header.GetAt(i)
		if strings.ContainsAny(key, forbidden) || strings.ContainsAny(value, forbidden) {
			return FrameError(fmt.Sprintf("the header %q holds a control character that STOMP cannot carry", key))
		}
		e.buffer.WriteString(keys.Replace(key))
		e.buffer.WriteByte(':')
		e.buffer.WriteString(values.Replace(value))
		e.buffer.WriteByte('\n')
	}
	e.buffer.WriteByte('\n')
	e.buffer.Write(f.Body)
	e.buffer.WriteByte(0)
	return nil
}
