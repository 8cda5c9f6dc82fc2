package stomp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/platform/proc"
)

// A listing of a very deep queue comes as one frame.
var clientLimits = Limits{Header: 1 << 20, Body: 1 << 30}

// Why Dial failed.
var (
	ErrLookup      = errors.New("the host name cannot be looked up")
	ErrDialTimeout = errors.New("connecting timed out")
	ErrNoListener  = errors.New("nothing listens on the port")
	ErrUnreachable = errors.New("the host cannot be reached")
	ErrCertificate = errors.New("the certificate cannot be verified")
	ErrNotTLS      = errors.New("the peer does not answer with TLS")
	ErrNotSTOMP    = errors.New("the peer does not answer as a STOMP broker")
	ErrLoginText   = errors.New("the login holds a control character")
	ErrLogin       = errors.New("the broker refused the login")
	ErrRefused     = errors.New("the broker refused the connection")
)

// DialError is a failure to connect or to log in. It matches both its fields under errors.Is.
type DialError struct {
	Kind  error // one of the errors above
	Cause error // what the network or the broker said; never nil
}

func (e DialError) Error() string { return fmt.Sprintf("%v: %v", e.Kind, e.Cause) }

func (e DialError) Unwrap() []error { return []error{e.Kind, e.Cause} }

// STOMP has no error codes, so only an ERROR's words tell a wrong login from, say, a full broker.
var aboutLogin = regexp.MustCompile(
	`(?i)passw|passcode|login|credential|authenticat|access.refused|security|validate user`)

// Dial connects and logs in. It fails with a DialError, or with the context's error.
func Dial(ctx context.Context, to Endpoint) (*Conn, error) {
	to.ReplyTimeout = cmp.Or(to.ReplyTimeout, DefaultReplyTimeout)
	to.HeartBeat = cmp.Or(to.HeartBeat, 10*time.Second)
	socket, err := openSocket(ctx, to)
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

func openSocket(ctx context.Context, to Endpoint) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, to.ReplyTimeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", to.Host)
	if err != nil {
		return nil, networkFailure(err)
	}
	if !to.TLS {
		return socket, nil
	}
	name, _, _ := net.SplitHostPort(to.Host)
	secure := tls.Client(socket, &tls.Config{ServerName: name, RootCAs: to.Roots, MinVersion: tls.VersionTLS12})
	if err = secure.HandshakeContext(ctx); err == nil {
		return secure, nil
	}
	_ = socket.Close()
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, DialError{ErrCertificate, untrusted.Err}
	}
	return nil, DialError{ErrNotTLS, err}
}

func networkFailure(err error) DialError {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return DialError{ErrLookup, errors.New(lookup.Err)}
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return DialError{ErrDialTimeout, err}
	}
	if errors.Is(err, proc.ErrConnectionRefused) {
		return DialError{ErrNoListener, err}
	}
	return DialError{ErrUnreachable, err}
}

func (c *Conn) handshake(to Endpoint) error {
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
		return DialError{ErrLoginText, err}
	}
	if err == nil {
		reply, err = c.reader.Read()
	}
	switch {
	case err != nil:
		return DialError{ErrNotSTOMP, err}
	case reply.Command == frame.ERROR && aboutLogin.MatchString(reasonOf(reply)):
		return DialError{ErrLogin, Refusal(reasonOf(reply))}
	case reply.Command == frame.ERROR:
		return DialError{ErrRefused, Refusal(reasonOf(reply))}
	case reply.Command != frame.CONNECTED:
		return DialError{ErrNotSTOMP, fmt.Errorf("its first frame is %q", reply.Command)}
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
