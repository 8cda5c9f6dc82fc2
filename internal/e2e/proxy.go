package e2e

import (
	"bufio"
	"context"
	"io"
	"net"
	"sync"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/stomp"
)

// Verdict is what the proxy does with one frame.
type Verdict int

const (
	Pass   Verdict = iota
	Cut            // close every connection instead of passing the frame on
	Stall          // pass nothing more, and close nothing until lab does
	Refuse         // answer it with an ERROR; over AMQP, end its connection
	Linger         // pass it on once an order has been delivered
)

// proxy stands between lab and its real broker, to inject a fault. judge may also edit a STOMP frame.
// It sees an AMQP frame as likeSTOMP describes.
type proxy struct {
	mu      sync.Mutex
	judge   func(f *frame.Frame) Verdict
	stalled bool
	sockets []net.Conn

	delivered     context.Context // done once an order has been delivered
	noteDelivered context.CancelFunc
}

// Through returns a terminal whose commands reach the broker by way of a proxy.
func (l Lab) Through(judge func(f *frame.Frame) Verdict) Lab {
	l.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(l.T, err)
	p, broker := &proxy{judge: judge}, l.Endpoint()
	p.delivered, p.noteDelivered = context.WithCancel(l.Context())
	l.Cleanup(func() {
		_ = listener.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.closeAll()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", broker.Host)
			if err != nil {
				_ = near.Close()
				continue
			}
			p.mu.Lock()
			p.sockets = append(p.sockets, near, far)
			p.mu.Unlock()
			go p.join(near, far)
		}
	}()
	front := broker
	front.Host = listener.Addr().String()
	return l.With("LAB_BROKER=" + front.URLWithLogin())
}

func (p *proxy) closeAll() {
	for _, socket := range p.sockets {
		_ = socket.Close()
	}
}

// join tells the protocol by what the client writes first.
func (p *proxy) join(near, far net.Conn) {
	fromNear, fromFar := bufio.NewReader(near), bufio.NewReader(far)
	if beginsWithAMQP(fromNear) {
		go p.relayAMQP(fromNear, far, true)
		p.relayAMQP(fromFar, near, false)
		return
	}
	if beginsWithCore(fromNear) {
		_, _ = io.CopyN(far, fromNear, int64(len(coreHandshake)))
		go p.relayCore(fromNear, far)
		p.relayCore(fromFar, near)
		return
	}
	go p.relaySTOMP(fromNear, near, far)
	p.relaySTOMP(fromFar, far, near)
}

func (p *proxy) relaySTOMP(in io.Reader, from, to net.Conn) {
	defer to.Close()
	reader := stomp.NewReader(in, stomp.Limits{Header: 1 << 20, Body: 1 << 26})
	var encoder stomp.Encoder
	write := func(socket net.Conn, f *frame.Frame) {
		encoded, _ := encoder.Encode(f)
		_, _ = socket.Write(encoded)
	}
	for {
		f, err := reader.Read()
		if err != nil {
			return
		}
		if f.Command == frame.CONNECT {
			f.Header.Set(frame.HeartBeat, "0,0") // The reader drops heart-beats.
		}
		switch p.decide(f) {
		case Pass:
			write(to, f)
			if f.Command == frame.MESSAGE && f.Header.Get(stomp.HeaderMessageID) != "" {
				p.noteDelivered()
			}
		case Linger:
			<-p.delivered.Done()
			write(to, f)
		case Refuse:
			write(from, frame.New(frame.ERROR, frame.Message, "the disk is full", frame.ReceiptId, f.Header.Get(frame.Receipt)))
			return
		case Cut:
			return
		case Stall:
		}
	}
}

func (p *proxy) decide(f *frame.Frame) Verdict {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stalled {
		return Stall
	}
	decision := p.judge(f)
	p.stalled = decision == Stall
	if decision == Cut {
		p.closeAll()
	}
	return decision
}

func IsOrderSend(f *frame.Frame) bool {
	return f.Command == frame.SEND && f.Header.Get(stomp.HeaderMessageID) != ""
}

// AtReceiptFor passes the first frame that picks accepts, and applies the fault to what comes back next.
func AtReceiptFor(picks func(*frame.Frame) bool, fault Verdict) func(*frame.Frame) Verdict {
	passed := false
	return func(f *frame.Frame) Verdict {
		if passed && f.Command == frame.RECEIPT {
			return fault
		}
		passed = passed || picks(f)
		return Pass
	}
}
