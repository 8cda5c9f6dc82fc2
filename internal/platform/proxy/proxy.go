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

// Filter is asked before each write is passed on, and may take its time. Once it
// says no, that connection passes nothing more in that direction: a stream with a hole would be garbage.
type Filter func(Direction) (pass bool)

// Proxy is a loopback port in front of a server.
type Proxy struct {
	listener net.Listener
	accepted atomic.Int64
	filter   atomic.Pointer[Filter]
	closed   context.Context
	close    context.CancelFunc
}

// Open starts relaying to a host:port.
func Open(server string) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener}
	p.closed, p.close = context.WithCancel(context.Background())
	go func() {
		for {
			client, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(10 * time.Millisecond) // Out of file descriptors, until a client leaves.
				continue
			}
			p.accepted.Add(1)
			go p.join(client, server)
		}
	}()
	return p, nil
}

// Address is the host:port for clients.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Accepted counts the connections so far.
func (p *Proxy) Accepted() int { return int(p.accepted.Load()) }

// SetFilter replaces the filter; nil passes everything.
func (p *Proxy) SetFilter(filter Filter) { p.filter.Store(&filter) }

// Close ends the proxy and its connections.
func (p *Proxy) Close() {
	p.close()
	_ = p.listener.Close()
}

func (p *Proxy) join(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(p.closed, func() { _, _ = client.Close(), server.Close() })()
	var both sync.WaitGroup
	both.Go(func() { p.relay(client, server, ToServer) })
	both.Go(func() { p.relay(server, client, ToClient) })
	both.Wait()
}

// relay reads on after a failed write, and ends only its own direction. Closing a socket
// with unread input would reset it, and could lose what the other direction had just passed.
func (p *Proxy) relay(from, to net.Conn, direction Direction) {
	buffer, passing := make([]byte, 32<<10), true
	for {
		n, err := from.Read(buffer)
		if filter := p.filter.Load(); n > 0 && passing && filter != nil && *filter != nil {
			passing = (*filter)(direction)
		}
		if n > 0 && passing {
			_, writeErr := to.Write(buffer[:n])
			passing = writeErr == nil
		}
		if err != nil {
			_ = to.(*net.TCPConn).CloseWrite()
			return
		}
	}
}
