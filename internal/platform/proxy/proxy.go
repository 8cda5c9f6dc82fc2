// Package proxy relays TCP connections byte for byte, and can withhold what either side writes. It knows no protocol.
package proxy

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Direction is the way that bytes flow.
type Direction bool

// The directions.
const (
	ToServer Direction = true
	ToClient Direction = false
)

// Verdict is what becomes of one write.
type Verdict int

// The verdicts.
const (
	Pass  Verdict = iota
	Drop          // and all that follows it in that direction: a stream with a hole would be garbage
	Reset         // the connection, at both ends
)

// DropAfter is Drop, once so many bytes of the write have passed.
func DropAfter(bytes int) Verdict {
	if bytes <= 0 {
		return Drop
	}
	return Verdict(-bytes)
}

// Filter is asked before each write of one connection is passed on, and may take its time. It does not keep the bytes.
type Filter func(direction Direction, written []byte) Verdict

// Proxy is a loopback port in front of a server.
type Proxy struct {
	address   string
	newFilter func() Filter
	accepted  atomic.Int64

	mu       sync.Mutex
	listener net.Listener
	server   string
	current  context.Context // ends the connections that are open
	cut      context.CancelFunc
}

// Open starts relaying to a host:port. Each connection gets a filter of its own.
func Open(server string, newFilter func() Filter) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{address: listener.Addr().String(), newFilter: newFilter, listener: listener, server: server}
	p.current, p.cut = context.WithCancel(context.Background())
	go p.accept(listener)
	return p, nil
}

func (p *Proxy) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(10 * time.Millisecond) // Out of file descriptors, until a client leaves.
			continue
		}
		p.accepted.Add(1)
		go p.join(client, p.newFilter())
	}
}

// Address is the host:port for clients.
func (p *Proxy) Address() string { return p.address }

// Accepted counts the connections so far.
func (p *Proxy) Accepted() int { return int(p.accepted.Load()) }

// Refuse turns new connections away while move runs, as a server that is down does. To accept and close them is not
// the same: Artemis's client then waits for 30 s. Later ones go to the host:port that move returns.
func (p *Proxy) Refuse(move func() (server string, err error)) error {
	p.mu.Lock()
	_ = p.listener.Close()
	p.mu.Unlock()
	release, err := reserve(p.address)
	if err != nil {
		return err
	}
	defer release()
	server, err := move()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", p.address)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listener, p.server = listener, server
	go p.accept(listener)
	return nil
}

// reserve keeps a connection open on a port where nothing listens, so that it is not handed out as a free one.
func reserve(address string) (release func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	near, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	for {
		far, err := listener.Accept()
		if err != nil {
			return nil, errors.Join(err, near.Close())
		}
		if far.RemoteAddr().String() == near.LocalAddr().String() {
			return func() { reset(near, far) }, nil
		}
		reset(far)
	}
}

// Cut ends the connections that are open. Later ones are relayed as before.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
	p.current, p.cut = context.WithCancel(context.Background())
}

// Close ends the proxy and its connections.
func (p *Proxy) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.listener.Close()
	p.cut()
}

func (p *Proxy) join(client net.Conn, filter Filter) {
	defer client.Close()
	p.mu.Lock()
	address, current := p.server, p.current
	p.mu.Unlock()
	server, err := new(net.Dialer).DialContext(current, "tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(current, func() { reset(client, server) })()
	var both sync.WaitGroup
	both.Go(func() { relay(client, server, ToServer, filter) })
	both.Go(func() { relay(server, client, ToClient, filter) })
	both.Wait()
}

func reset(sockets ...net.Conn) {
	for _, socket := range sockets {
		_ = socket.(*net.TCPConn).SetLinger(0)
		_ = socket.Close()
	}
}

// relay reads on after a failed write, and ends only its own direction. Closing a socket
// with unread input would reset it, and could lose what the other direction had just passed.
func relay(from, to net.Conn, direction Direction, filter Filter) {
	buffer, verdict := make([]byte, 32<<10), Pass
	for {
		n, err := from.Read(buffer)
		if n > 0 && verdict == Pass {
			verdict = filter(direction, buffer[:n])
		}
		if verdict == Reset {
			reset(from, to)
			return
		}
		if verdict < 0 {
			_, _ = to.Write(buffer[:-verdict])
			verdict = Drop
		}
		if n > 0 && verdict == Pass {
			if _, err := to.Write(buffer[:n]); err != nil {
				verdict = Drop
			}
		}
		if err != nil {
			_ = to.(*net.TCPConn).CloseWrite()
			return
		}
	}
}
