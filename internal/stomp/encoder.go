package stomp

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"
)

// Encoder turns frames into bytes, so that several can leave in one write.
type Encoder struct {
	buffer bytes.Buffer
	writer *frame.Writer
}

// Encode returns the frames in a slice that lasts until the next call.
func (e *Encoder) Encode(frames ...*frame.Frame) ([]byte, error) {
	if e.writer == nil {
		e.writer = frame.NewWriter(&e.buffer)
	}
	e.buffer.Reset()
	for _, f := range frames {
		if err := e.encode(f); err != nil {
			return nil, err
		}
	}
	return e.buffer.Bytes(), nil
}

func (e *Encoder) encode(f *frame.Frame) error {
	escaped := escapesHeaders(f.Command)
	forbidden := "\x00\r\n"
	if escaped {
		forbidden = "\x00"
	}
	for i := range f.Header.Len() {
		if key, value := f.Header.GetAt(i); strings.ContainsAny(key, forbidden) || strings.ContainsAny(value, forbidden) {
			return FrameError(fmt.Sprintf("the header %q holds a control character that STOMP cannot carry", key))
		}
	}
	if escaped {
		return e.writer.Write(f)
	}
	// go-stomp would escape these too, which spoils a password that holds a colon.
	e.buffer.WriteString(f.Command + "\n")
	for i := range f.Header.Len() {
		key, value := f.Header.GetAt(i)
		e.buffer.WriteString(key + ":" + value + "\n")
	}
	e.buffer.WriteString("\n" + string(f.Body) + "\x00")
	return nil
}
