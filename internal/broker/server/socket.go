package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/go-stomp/stomp/v3/frame"
	"golang.org/x/sync/semaphore"

	"acklab/internal/stomp"
)

const (
	loginPatience = 10 * time.Second
	// A client that sends this much without reading the answers is made to wait.
	unansweredBytes = 16 << 20
	frameOverhead   = 1024
)

// serve is a connection's reader. It ends only after the writer has.
func (s *Server) serve(socket net.Conn) {
	defer socket.Close()
	// Left to itself, the system takes megabytes for a client that does not read, and making those costs everybody time.
	_ = socket.(*net.TCPConn).SetWriteBuffer(128 << 10)
	idle := &stomp.IdleConn{Conn: socket, Idle: loginPatience}
	reader := stomp.NewReader(idle, s.Limits.Frame)
	full := s.connections.Add(1) > int64(s.Limits.Connections)
	defer s.connections.Add(-1)

	hello, err := reader.Read()
	if errors.Is(err, stomp.ErrHTTP) {
		refuseHTTP(socket)
		return
	}
	var agreed terms
	switch {
	case full:
		err = fmt.Errorf("connection limit: this broker serves at most %d connections; close some", s.Limits.Connections)
	case err == nil:
		agreed, err = s.logIn(hello)
	}
	reader.Version, idle.Idle = agreed.version, missedBeats*agreed.clientBeat
	ctx, stopped := context.WithCancel(context.Background())
	out := newOutbox(socket, agreed.version, agreed.serverBeat/2, s.ended)
	go func() {
		defer stopped()
		out.run()
	}()
	if err != nil {
		out.send(errorFrame(hello, err))
		out.close()
	} else {
		out.send(agreed.connected())
		c := newClient(s, socket, out, agreed)
		s.read(ctx, reader, c)
		context.AfterFunc(ctx, func() { s.post(c.forgetListings) })
	}
	<-ctx.Done()
	// Closing with unread input would reset the connection, and lose a last ERROR on its way.
	_, _ = io.Copy(io.Discard, socket)
}

// refuseHTTP answers a browser or a WebSocket client in the only protocol that it can read.
func refuseHTTP(socket net.Conn) {
	const text = "This broker speaks STOMP over plain TCP only, not HTTP or WebSocket. " +
		"`lab broker url` prints its address.\n"
	_ = socket.SetDeadline(time.Now().Add(time.Second))
	_, _ = fmt.Fprintf(socket, "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n"+
		"Connection: close\r\n\r\n%s", len(text), text)
	_, _ = io.Copy(io.Discard, socket)
}

// read feeds the loop until the connection or its writer ends.
func (s *Server) read(writing context.Context, reader *stomp.Reader, c *client) {
	if !s.post(func() { s.clients[c] = struct{}{} }) {
		return
	}
	window := semaphore.NewWeighted(unansweredBytes)
	for {
		frames, weight, faulty, err := readArrived(reader)
		if window.Acquire(writing, weight) != nil {
			s.post(c.drop)
			return
		}
		posted := s.post(func() {
			for _, f := range frames {
				c.handle(f)
			}
			c.tell(output{then: func() { window.Release(weight) }})
			if _, malformed := errors.AsType[stomp.FrameError](err); malformed {
				c.refuse(faulty, err)
			} else if err != nil {
				c.drop()
			}
		})
		if err != nil || !posted {
			return
		}
	}
}

// readArrived reads a frame and those that came with it, so that they share one sync.
func readArrived(reader *stomp.Reader) (frames []*frame.Frame, weight int64, faulty *frame.Frame, err error) {
	for len(frames) == 0 || (reader.HasFrame() && weight < unansweredBytes/16) {
		f, err := reader.Read()
		if err != nil {
			return frames, weight, f, err
		}
		frames, weight = append(frames, f), min(unansweredBytes, weight+int64(len(f.Body))+frameOverhead)
	}
	return frames, weight, nil, nil
}

func errorFrame(cause *frame.Frame, err error) *frame.Frame {
	f := frame.New(frame.ERROR, frame.Message, err.Error())
	if cause == nil {
		return f
	}
	if receipt, ok := cause.Header.Contains(frame.Receipt); ok {
		f.Header.Add(frame.ReceiptId, receipt)
	}
	if cause.Command == frame.CONNECT || cause.Command == frame.STOMP {
		f.Header.Add(frame.Version, "1.0,1.1,1.2")
	}
	return f
}
