package stomp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"time"

	"acklab/internal/remote"

	"github.com/go-stomp/stomp/v3/frame"
)

// A listing of a very deep queue comes as one frame.
var clientLimits = Limits{Header: 1 << 20, Body: 1 << 30}

// STOMP has no error codes, so only an ERROR's words tell a wrong login from, say, a full broker.
var aboutLogin = regexp.MustCompile(
	`(?i)passw|passcode|login|credential|authenticat|access.refused|security|validate user`)

// Dial connects and logs in. It fails with a DialError, or with the context's error.
func Dial(ctx context.Context, to remote.Endpoint) (*Conn, error) {
	to.ReplyTimeout = to.Patience()
	to.HeartBeat = cmp.Or(to.HeartBeat, 10*time.Second)
	socket, err := remote.Open(ctx, to)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	c := newConn(socket, to.ReplyTimeout)
	if err := c.handshake(to); err != nil {
		_ = socket.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	go c.readLoop()
	return c, nil
}

func (c *Conn) handshake(to remote.Endpoint) error {
	host, _, _ := net.SplitHostPort(to.Host)
	beat := to.HeartBeat.Milliseconds()
	hello := frame.New(frame.CONNECT, frame.AcceptVersion, "1.2", frame.Host, host,
		frame.HeartBeat, fmt.Sprintf("%d,%d", beat, beat))
	if to.User != "" {
		hello.Header.Add(frame.Login, to.User)
		hello.Header.Add(frame.Passcode, to.Password)
	}
	c.socket.Idle = to.ReplyTimeout
	var reply *frame.Frame
	err := c.write(hello)
	if _, unsendable := errors.AsType[FrameError](err); unsendable {
		return remote.DialError{Kind: remote.ErrLoginText, Cause: err}
	}
	if err == nil {
		reply, err = c.reader.Read()
	}
	switch {
	case err != nil:
		return remote.DialError{Kind: remote.ErrProtocol, Cause: err}
	case reply.Command == frame.ERROR && aboutLogin.MatchString(reasonOf(reply)):
		return remote.DialError{Kind: remote.ErrLogin, Cause: remote.Refusal(reasonOf(reply))}
	case reply.Command == frame.ERROR:
		return remote.DialError{Kind: remote.ErrRefused, Cause: remote.Refusal(reasonOf(reply))}
	case reply.Command != frame.CONNECTED:
		return remote.DialError{Kind: remote.ErrProtocol, Cause: fmt.Errorf("its first frame is %q", reply.Command)}
	}
	c.Server = reply.Header.Get(frame.Server)
	theySend, theyExpect, _ := frame.ParseHeartBeat(reply.Header.Get(frame.HeartBeat))
	c.socket.Idle = 0
	if theySend > 0 {
		c.socket.Idle = 2*max(theySend, to.HeartBeat) + to.ReplyTimeout
	}
	// A broker may hold a client to the rate that it offered, whatever CONNECTED asks for.
	go c.beat(min(to.HeartBeat, cmp.Or(theyExpect, to.HeartBeat)) / 2)
	return nil
}

// IdleConn is a socket whose reads fail after Idle without a byte. Zero waits for ever.
type IdleConn struct {
	net.Conn
	Idle time.Duration
}

func (c *IdleConn) Read(p []byte) (int, error) {
	var deadline time.Time
	if c.Idle > 0 {
		deadline = time.Now().Add(c.Idle)
	}
	if err := c.SetReadDeadline(deadline); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}
