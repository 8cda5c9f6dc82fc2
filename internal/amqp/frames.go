package amqp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"acklab/internal/remote"
)

// The performatives, and the other composites that a client meets.
const (
	open uint64 = 0x10 + iota
	begin
	attach
	flow
	transfer
	disposition
	detach
	end
	closing

	accepted      uint64 = 0x24
	rejected      uint64 = 0x25
	released      uint64 = 0x26
	modified      uint64 = 0x27
	source        uint64 = 0x28
	target        uint64 = 0x29
	coordinator   uint64 = 0x30
	declare       uint64 = 0x31
	discharge     uint64 = 0x32
	declared      uint64 = 0x33
	transactional uint64 = 0x34
	saslInit      uint64 = 0x41
	saslOutcome   uint64 = 0x44
)

const (
	frameHeaderSize = 8
	largestFrame    = 1 << 20
	amqpFrame       = 0
	saslFrame       = 1
)

// frame has code 0 if it is a heart-beat.
type frame struct {
	code    uint64
	fields  List
	payload []byte
}

// uint reads a field that is 0 when absent.
func (f frame) uint(index int) uint32 {
	n, _ := f.fields.At(index).(uint32)
	return n
}

// framer reads and writes frames. What is written leaves when its owner next waits for the broker.
type framer struct {
	// ReplyTimeout bounds each wait for an answer.
	ReplyTimeout time.Duration

	socket net.Conn
	in     *bufio.Reader
	out    []byte
	err    error // why the connection ended

	writing sync.Mutex // against the heart-beats
}

func (c *framer) write(kind byte, performative Described, payload []byte) {
	start := len(c.out)
	c.out = append(c.out, 0, 0, 0, 0, frameHeaderSize/4, kind, 0, 0)
	c.out = append(Append(c.out, performative), payload...)
	big.PutUint32(c.out[start:], uint32(len(c.out)-start))
	if len(c.out) >= largestFrame {
		c.flush()
	}
}

func (c *framer) perform(code uint64, fields ...any) {
	c.write(amqpFrame, composite(code, fields...), nil)
}

func (c *framer) flush() {
	if len(c.out) > 0 && c.err == nil && c.writeNow(c.out, c.ReplyTimeout) != nil {
		c.fail("it stopped reading")
	}
	c.out = c.out[:0]
}

func (c *framer) writeNow(data []byte, patience time.Duration) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.socket.SetWriteDeadline(time.Now().Add(patience)) // A closed socket fails the write too.
	_, err := c.socket.Write(data)
	return err
}

// beat ends with the socket.
func (c *framer) beat(every, patience time.Duration) {
	empty := []byte{0, 0, 0, frameHeaderSize, frameHeaderSize / 4, amqpFrame, 0, 0}
	for {
		time.Sleep(every)
		if c.writeNow(empty, patience) != nil {
			return
		}
	}
}

func (c *framer) fail(why string) {
	if c.err == nil {
		c.err = fmt.Errorf("%w: %s", remote.ErrLost, why)
		go func() { _ = c.socket.Close() }() // Closing TLS writes, and can block.
	}
}

// ErrSilence means that nothing came in time, which leaves the connection usable.
var ErrSilence = errors.New("nothing came in time")

// awaitByte waits until there is something to read.
func (c *framer) awaitByte(ctx context.Context, until time.Time) error {
	const lookAtContext = 100 * time.Millisecond
	if c.in.Buffered() == 0 {
		c.flush()
	}
	for c.err == nil && c.in.Buffered() == 0 {
		wait := min(lookAtContext, time.Until(until))
		if ctx.Err() != nil {
			return ctx.Err()
		} else if wait <= 0 {
			return ErrSilence
		}
		_ = c.socket.SetReadDeadline(time.Now().Add(wait)) // A closed socket fails the read too.
		if _, err := c.in.Peek(1); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			c.fail("it closed")
		}
	}
	return c.err
}

// readFull reads what the broker has begun to send.
func (c *framer) readFull(into []byte) error {
	if c.in.Buffered() < len(into) {
		_ = c.socket.SetReadDeadline(time.Now().Add(c.ReplyTimeout))
	}
	if _, err := io.ReadFull(c.in, into); err != nil {
		c.fail("it stopped in the middle of a frame")
	}
	return c.err
}

func (c *framer) read(ctx context.Context, until time.Time) (frame, error) {
	var head [frameHeaderSize]byte
	if err := c.awaitByte(ctx, until); err != nil {
		return frame{}, err
	}
	if err := c.readFull(head[:]); err != nil {
		return frame{}, err
	}
	size, offset := big.Uint32(head[:]), 4*uint32(head[4])
	if size > largestFrame || offset < frameHeaderSize || offset > size {
		c.fail("it sent a frame of an impossible size")
		return frame{}, c.err
	}
	body := make([]byte, size-frameHeaderSize)
	if err := c.readFull(body); err != nil || offset == size {
		return frame{}, err
	}
	performative, payload, err := Decode(body[offset-frameHeaderSize:])
	if err != nil {
		c.fail("it sent a malformed frame")
	}
	code, fields := fieldsOf(performative)
	return frame{code, fields, payload}, c.err
}
