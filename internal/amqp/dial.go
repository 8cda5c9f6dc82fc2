package amqp

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"

	"acklab/internal/remote"
)

const (
	saslHeader = "AMQP\x03\x01\x00\x00"
	amqpHeader = "AMQP\x00\x01\x00\x00"
)

// Dial connects, logs in and begins the session. It fails with a remote.DialError, or with the context's error.
func Dial(ctx context.Context, to remote.Endpoint) (*Conn, error) { return dial(ctx, to, false) }

// Probe is Dial for a port that may not speak AMQP. It soon tells, by remote.ErrProtocol.
func Probe(ctx context.Context, to remote.Endpoint) (*Conn, error) { return dial(ctx, to, true) }

func dial(ctx context.Context, to remote.Endpoint, probing bool) (*Conn, error) {
	socket, err := remote.Open(ctx, to)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	c := &Conn{
		framer: framer{ReplyTimeout: to.Patience(), socket: socket, in: bufio.NewReaderSize(socket, 64<<10)},
		links:  map[uint32]*link{}, unsettled: map[uint32]*outcome{},
	}
	c.out = []byte(saslHeader)
	if probing && c.isSlowToAnswer(ctx) {
		_ = socket.Close()
		return dial(ctx, to, false)
	}
	err = c.logIn(ctx, to)
	if err == nil {
		err = c.begin(ctx, to)
	}
	if err != nil {
		_ = socket.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return c, nil
}

// isSlowToAnswer tells a slow broker from one that will never answer a protocol that it does not know.
// Told that nothing more will come, the first still answers, and the second hangs up.
func (c *Conn) isSlowToAnswer(ctx context.Context) bool {
	const usualAnswer = 400 * time.Millisecond
	if !errors.Is(c.awaitByte(ctx, time.Now().Add(usualAnswer)), ErrSilence) {
		return false
	}
	socket := c.socket
	if secure, isTLS := socket.(*tls.Conn); isTLS { // Artemis takes no notice of TLS's own goodbye.
		socket = secure.NetConn()
	}
	if halves, can := socket.(*net.TCPConn); can {
		_ = halves.CloseWrite() // If it fails, the wait still ends.
	}
	err := c.awaitByte(ctx, c.deadline())
	if err != nil {
		c.fail("it gave no answer")
	}
	return err == nil
}

func (c *Conn) deadline() time.Time { return time.Now().Add(c.ReplyTimeout) }

func (c *Conn) expectHeader(ctx context.Context, want string) error {
	got := make([]byte, len(want))
	err := c.awaitByte(ctx, c.deadline())
	if errors.Is(err, ErrSilence) {
		err = os.ErrDeadlineExceeded
	}
	if err == nil {
		err = c.readFull(got)
	}
	if err == nil && string(got) != want {
		err = fmt.Errorf("it begins with %q", got)
	}
	if err != nil {
		return remote.DialError{Kind: remote.ErrProtocol, Cause: err}
	}
	return nil
}

// expect passes over other frames.
func (c *Conn) expect(ctx context.Context, code uint64) (frame, error) {
	for {
		f, err := c.read(ctx, c.deadline())
		if err == nil && (f.code == closing || f.code == end) {
			err = errorOf(f.fields.At(0))
		}
		if err != nil {
			return f, remote.DialError{Kind: remote.ErrRefused, Cause: err}
		}
		if f.code == code {
			return f, nil
		}
	}
}

func (c *Conn) logIn(ctx context.Context, to remote.Endpoint) error {
	if strings.Contains(to.User+to.Password, "\x00") {
		return remote.DialError{Kind: remote.ErrLoginText, Cause: os.ErrInvalid}
	}
	if err := c.expectHeader(ctx, saslHeader); err != nil {
		return err
	}
	login := composite(saslInit, Symbol("PLAIN"), []byte("\x00"+to.User+"\x00"+to.Password))
	if to.User == "" {
		login = composite(saslInit, Symbol("ANONYMOUS"))
	}
	c.write(saslFrame, login, nil)
	verdict, err := c.expect(ctx, saslOutcome)
	if err == nil && verdict.fields.At(0) != uint8(0) {
		return remote.DialError{Kind: remote.ErrLogin, Cause: remote.Refusal("authentication failed")}
	}
	return err
}

func (c *Conn) begin(ctx context.Context, to remote.Endpoint) error {
	host, _, _ := net.SplitHostPort(to.Host)
	c.out = append(c.out, amqpHeader...)
	c.perform(open, "acklab-"+uuid.NewString(), host, uint32(largestFrame))
	c.perform(begin, nil, uint32(0), window, window)
	if err := c.expectHeader(ctx, amqpHeader); err != nil {
		return err
	}
	opened, err := c.expect(ctx, open)
	if err != nil {
		return err
	}
	begun, err := c.expect(ctx, begin)
	if err != nil {
		return err
	}
	c.Peer, _ = opened.fields.At(9).(Map)
	c.peersLargestFrame = int(min(cmp.Or(opened.uint(2), math.MaxUint32), largestFrame))
	c.nextIncomingID, c.peersWindow = begun.uint(1), begun.uint(2)
	if idle := time.Duration(opened.uint(4)) * time.Millisecond; idle > 0 {
		go c.beat(idle/2, c.ReplyTimeout)
	}
	return nil
}
