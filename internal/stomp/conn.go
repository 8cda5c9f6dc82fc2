// Package stomp is one STOMP 1.2 connection with receipts, heart-beats and limits.
// It knows nothing of any broker's habits.
package stomp

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"acklab/internal/remote"

	"github.com/go-stomp/stomp/v3/frame"
)

// Conn is a logged-in connection. It is safe for concurrent use.
type Conn struct {
	Server       string        // the CONNECTED frame's server header
	ReplyTimeout time.Duration // bounds each wait for an answer

	socket *IdleConn
	reader *Reader

	writing sync.Mutex
	encoder Encoder

	mu       sync.Mutex
	sequence int
	receipts map[string]chan error
	inboxes  map[string]*Inbox
	err      error
	done     chan struct{}
}

func newConn(socket net.Conn, replyTimeout time.Duration) *Conn {
	idle := &IdleConn{Conn: socket}
	return &Conn{
		ReplyTimeout: replyTimeout, socket: idle, reader: NewReader(idle, clientLimits),
		receipts: map[string]chan error{}, inboxes: map[string]*Inbox{}, done: make(chan struct{}),
	}
}

// Request writes the frames at once, asking a receipt for each, and returns the wait for
// those receipts. The wait ignores Ctrl-C, which would only turn an answer into doubt.
func (c *Conn) Request(frames ...*frame.Frame) (wait func() error) {
	answers := make([]chan error, len(frames))
	c.mu.Lock()
	for i, f := range frames {
		c.sequence++
		id := strconv.Itoa(c.sequence)
		// First, so that a broker that stops reading overlong headers can still say which request it refuses.
		headers := frame.NewHeader(frame.Receipt, id)
		f.Header.Del(frame.Receipt)
		headers.AddHeader(f.Header)
		f.Header = headers
		answers[i] = make(chan error, 1)
		if c.err != nil {
			answers[i] <- c.err
		} else {
			c.receipts[id] = answers[i]
		}
	}
	c.mu.Unlock()
	c.Post(frames...)
	return func() error {
		watchdog := time.AfterFunc(c.ReplyTimeout, c.GiveUp)
		defer watchdog.Stop()
		for _, answer := range answers {
			if err := <-answer; err != nil {
				return err
			}
			watchdog.Reset(c.ReplyTimeout)
		}
		return nil
	}
}

// Do is Request and its wait.
func (c *Conn) Do(frames ...*frame.Frame) error { return c.Request(frames...)() }

// Post writes frames that need no receipt. A failure shows in the next wait.
func (c *Conn) Post(frames ...*frame.Frame) {
	err := c.write(frames...)
	if _, unsendable := errors.AsType[FrameError](err); unsendable {
		c.fail(err.Error())
	} else if err != nil {
		// The reader ends the connection, after any ERROR frame that explains why.
		time.AfterFunc(2*time.Second, func() { c.fail("it stopped reading") })
		<-c.done
	}
}

// GiveUp drops a connection whose broker owes an answer.
func (c *Conn) GiveUp() { c.fail(fmt.Sprintf("no answer within %v", c.ReplyTimeout)) }

// Disconnect says goodbye, waits for the broker to hear it, and closes.
func (c *Conn) Disconnect() error {
	defer c.Close()
	return c.Do(frame.New(frame.DISCONNECT))
}

// Close drops the socket with no goodbye.
func (c *Conn) Close() { c.fail("closed") }

// Err is nil while the connection lives.
func (c *Conn) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

func (c *Conn) write(frames ...*frame.Frame) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	encoded, err := c.encoder.Encode(frames...)
	if err != nil {
		return err
	}
	if len(frames) == 0 {
		encoded = []byte{'\n'} // a heart-beat
	}
	if err := c.socket.SetWriteDeadline(time.Now().Add(c.ReplyTimeout)); err != nil {
		return err
	}
	_, err = c.socket.Write(encoded)
	return err
}

func (c *Conn) beat(every time.Duration) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.Post()
		case <-c.done:
			return
		}
	}
}

func (c *Conn) readLoop() {
	for {
		f, err := c.reader.Read()
		if err != nil {
			c.fail(describeReadError(err))
			return
		}
		switch f.Command {
		case frame.RECEIPT:
			c.answer(f, nil)
		case frame.MESSAGE:
			c.route(f)
		case frame.ERROR:
			// Let the broker close first, as the specification has it do: closing both ends at once can deadlock it.
			_ = c.socket.SetReadDeadline(time.Now().Add(time.Second))
			_, _ = io.Copy(io.Discard, c.socket.Conn)
			c.answer(f, remote.Refusal(reasonOf(f)))
			c.fail(reasonOf(f))
			return
		}
	}
}

func describeReadError(err error) string {
	if malformed, ok := errors.AsType[FrameError](err); ok {
		return string(malformed)
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return "its heart-beats stopped"
	}
	return "it closed"
}

func (c *Conn) answer(f *frame.Frame, outcome error) {
	id := f.Header.Get(frame.ReceiptId)
	c.mu.Lock()
	defer c.mu.Unlock()
	if waiting, ok := c.receipts[id]; ok {
		delete(c.receipts, id)
		waiting <- outcome
	}
}

func (c *Conn) fail(why string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return
	}
	c.err = fmt.Errorf("%w: %s", remote.ErrLost, why)
	for _, waiting := range c.receipts {
		waiting <- c.err
	}
	clear(c.receipts)
	close(c.done)
	go func() { _ = c.socket.Close() }() // Closing TLS writes, and can block.
}

// reasonOf is an ERROR frame's explanation, on one line.
func reasonOf(f *frame.Frame) string {
	reason, detail := f.Header.Get(frame.Message), string(f.Body)
	if strings.Contains(detail, reason) {
		reason = detail
	} else if !strings.Contains(reason, detail) {
		reason += ": " + detail
	}
	return fmt.Sprintf("%.400s", strings.TrimSuffix(strings.Join(strings.Fields(reason), " "), "."))
}
