package stomp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

// A listing of a very deep queue comes as one frame.
var clientLimits = Limits{Header: 1 << 20, Body: 1 << 30}

// Why Dial failed, for callers that tell a broker from another program.
var (
	ErrNoListener = errors.New("No broker answers")
	ErrNotSTOMP   = errors.New("does not answer as a STOMP broker")
	ErrLogin      = errors.New("refused the login")
	ErrRefused    = errors.New("refused the connection")
)

// STOMP has no error codes, so only an ERROR's words tell a wrong login from, say, a full broker.
var aboutLogin = regexp.MustCompile(`(?i)passw|passcode|login|credential|authenticat|access.refused|security|validate user`)

// Dial connects and logs in.
func Dial(ctx context.Context, to Endpoint) (*Conn, error) {
	to.Patience = cmp.Or(to.Patience, 10*time.Second)
	to.HeartBeat = cmp.Or(to.HeartBeat, 10*time.Second)
	socket, err := openSocket(ctx, to)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	c := newConn(socket, to.Patience)
	if err := c.handshake(to); err != nil {
		_ = socket.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	go c.readLoop()
	return c, nil
}

func openSocket(ctx context.Context, to Endpoint) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, to.Patience)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", to.Host)
	if err != nil {
		return nil, explainDial(to, err)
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
		return nil, exit.Errorf(exit.NoBroker, "The certificate of %s cannot be verified (%v). "+
			"Check the host name, and pass its authority's PEM file with --ca-file.", to, untrusted.Err)
	}
	return nil, exit.Errorf(exit.NoBroker, "%s does not answer with TLS. Check the port, or use stomp:// for a plain one.", to)
}

func explainDial(to Endpoint, err error) error {
	const check = "check --broker and LAB_BROKER"
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return exit.Errorf(exit.NoBroker, "The host name of %s cannot be looked up (%s). Join its network or VPN, or %s.", to, lookup.Err, check)
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return exit.Errorf(exit.NoBroker, "Connecting to %s timed out after %v. Its machine may be off, or behind a firewall or VPN; or %s.",
			to, to.Patience, check)
	}
	if errors.Is(err, proc.ErrConnectionRefused) {
		return exit.Errorf(exit.NoBroker, "%w at %s: nothing listens on that port. Start one with `lab broker start`, or %s.", ErrNoListener, to, check)
	}
	return exit.Errorf(exit.NoBroker, "%s cannot be reached (%v). Check the network, or %s.", to, err, check)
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
	c.socket.Idle = to.Patience
	var reply *frame.Frame
	err := c.write(hello)
	if _, unsendable := errors.AsType[FrameError](err); unsendable {
		return exit.Errorf(exit.Usage, "The login in the broker URL holds a control character. Check --broker and LAB_BROKER.")
	}
	if err == nil {
		reply, err = c.reader.Read()
	}
	switch {
	case err == nil && reply.Command == frame.ERROR && !aboutLogin.MatchString(reasonOf(reply)):
		return exit.Errorf(exit.NoBroker, "The broker at %s %w (%s).", to, ErrRefused, reasonOf(reply))
	case err == nil && reply.Command == frame.ERROR:
		return exit.Errorf(exit.NoBroker, "The broker at %s %w (%s). Check the user and password in --broker or LAB_BROKER; "+
			"`lab broker url` prints those of your own broker.", to, ErrLogin, reasonOf(reply))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return exit.Errorf(exit.NoBroker, "The program at %s %w within %v. If it is a busy broker, try again; otherwise check the port.", to, ErrNotSTOMP, to.Patience)
	case err != nil || reply.Command != frame.CONNECTED:
		return exit.Errorf(exit.NoBroker, "The program at %s %w. Check the port, and whether it needs stomp+ssl://.", to, ErrNotSTOMP)
	}
	c.Server = reply.Header.Get(frame.Server)
	theySend, theyExpect, _ := frame.ParseHeartBeat(reply.Header.Get(frame.HeartBeat))
	c.socket.Idle = 0
	if theySend > 0 {
		c.socket.Idle = 2*max(theySend, to.HeartBeat) + to.Patience
	}
	// Artemis holds a client to the rate that it offered, whatever CONNECTED asks for.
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
