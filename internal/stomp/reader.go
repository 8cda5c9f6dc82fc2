package stomp

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"
)

// Limits bound one frame, in bytes.
type Limits struct {
	Header int // the command and all header lines together
	Body   int
}

// FrameError reports a frame that is malformed or past a limit.
type FrameError string

func (e FrameError) Error() string { return string(e) }

// ErrHTTP is the fault of a peer that speaks HTTP, as a WebSocket client does at first.
const ErrHTTP FrameError = "an HTTP request is not a STOMP command"

// Reader reads frames. go-stomp's own reader allocates whatever a peer announces,
// and unescapes the CONNECT headers that the specification leaves raw.
type Reader struct {
	Version Version // "" for 1.2

	in     *bufio.Reader
	limits Limits
}

// NewReader reads frames from in.
func NewReader(in io.Reader, limits Limits) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, 16<<10), limits: limits}
}

// Read returns the next frame, passing over heart-beats. A faulty frame comes
// with the error, as far as it could be read, so that an ERROR can name its receipt.
func (r *Reader) Read() (*frame.Frame, error) {
	var command string
	var err error
	room := r.limits.Header
	for command == "" {
		room = r.limits.Header
		if command, err = r.line(&room); err != nil {
			return nil, err
		}
	}
	if strings.Contains(command, " HTTP/") {
		return nil, ErrHTTP
	}
	if strings.Trim(command, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
		return nil, FrameError(fmt.Sprintf("%.40q is not a STOMP command", command))
	}
	f := frame.New(command)
	var fault error
	for {
		line, err := r.line(&room)
		switch {
		case err == nil && line != "":
			fault = cmp.Or(fault, r.addHeader(f, line))
		case err != nil || fault != nil:
			return f, cmp.Or(fault, err)
		default:
			f.Body, err = r.body(f)
			return f, err
		}
	}
}

// HasFrame reports whether the end of another frame has already arrived.
func (r *Reader) HasFrame() bool {
	buffered, _ := r.in.Peek(r.in.Buffered())
	return bytes.IndexByte(buffered, 0) >= 0
}

func (r *Reader) line(room *int) (string, error) {
	line, err := r.until('\n', *room)
	if errors.Is(err, errTooLong) {
		return "", FrameError(fmt.Sprintf("header size limit: a frame's headers may take at most %d bytes", r.limits.Header))
	}
	*room -= len(line) + 1
	return string(bytes.TrimSuffix(line, []byte{'\r'})), err
}

var errTooLong = errors.New("too long")

// until returns what precedes delimiter, in a slice that lasts until the next read.
func (r *Reader) until(delimiter byte, limit int) ([]byte, error) {
	var long []byte
	for {
		chunk, err := r.in.ReadSlice(delimiter)
		switch {
		case len(long)+len(chunk) > limit+1:
			return nil, errTooLong
		case errors.Is(err, bufio.ErrBufferFull):
			long = append(long, chunk...)
		case err != nil:
			return nil, err
		case long == nil:
			return chunk[:len(chunk)-1], nil
		default:
			return append(long, chunk[:len(chunk)-1]...), nil
		}
	}
}

func (r *Reader) body(f *frame.Frame) ([]byte, error) {
	tooLong := func() error {
		return FrameError(fmt.Sprintf("body size limit: a body may take at most %d bytes", r.limits.Body))
	}
	announced, sized := f.Header.Contains(frame.ContentLength)
	if !sized {
		body, err := r.until(0, r.limits.Body)
		if errors.Is(err, errTooLong) {
			return nil, tooLong()
		}
		return bytes.Clone(body), err
	}
	length, err := strconv.ParseUint(announced, 10, 63)
	if err != nil {
		return nil, FrameError(fmt.Sprintf("content-length %.40q is not a number of bytes", announced))
	}
	if length > uint64(r.limits.Body) {
		return nil, tooLong()
	}
	body, err := r.exactly(int(length) + 1)
	if err != nil {
		return nil, err
	}
	if body[length] != 0 {
		return nil, FrameError("the body is longer than its content-length")
	}
	return body[:length], nil
}

// exactly grows its buffer as bytes arrive, so that an announcement alone costs little.
func (r *Reader) exactly(n int) ([]byte, error) {
	var body []byte
	for len(body) < n {
		have := len(body)
		body = append(body, make([]byte, min(n-have, max(have, 64<<10)))...)
		if _, err := io.ReadFull(r.in, body[have:]); err != nil {
			return nil, err
		}
	}
	return body, nil
}

var (
	unescaper   = strings.NewReplacer(`\r`, "\r", `\n`, "\n", `\c`, ":", `\\`, `\`)
	dropEscapes = strings.NewReplacer(`\r`, "", `\n`, "", `\c`, "", `\\`, "")
)

func (r *Reader) addHeader(f *frame.Frame, line string) error {
	key, value, found := strings.Cut(line, ":")
	if !found || key == "" || strings.Contains(line, "\x00") {
		return FrameError(fmt.Sprintf("%.40q is not a header line", line))
	}
	if r.Version == V10 {
		value = strings.TrimPrefix(value, " ") // as that specification's own examples are written
	} else if escapesHeaders(f.Command) && strings.Contains(line, `\`) {
		if strings.Contains(dropEscapes.Replace(line), `\`) {
			return FrameError(fmt.Sprintf("the header %.40q holds an undefined escape", key))
		}
		key, value = unescaper.Replace(key), unescaper.Replace(value)
	}
	f.Header.Add(key, value)
	return nil
}

func escapesHeaders(command string) bool {
	return command != frame.CONNECT && command != frame.STOMP && command != frame.CONNECTED
}
