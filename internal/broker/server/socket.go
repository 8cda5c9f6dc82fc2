package server

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"
	"golang.org/x/sync/semaphore"

	"acklab/internal/broker/protocol"
	"acklab/internal/stomp"
)

const (
	loginPatience = 10 * time.Second
	fastestBeat   = 100 * time.Millisecond
	missedBeats   = 4
	// A client that sends this much without reading the answers is made to wait.
	unansweredBytes = 16 << 20
	frameOverhead   = 1024
)

// serve is a connection's reader. It ends only after the writer has.
func (s *Server) serve(socket net.Conn) {
	defer socket.Close()
	idle := &stomp.IdleConn{Conn: socket, Idle: loginPatience}
	reader := stomp.NewReader(idle, s.Limits.Frame)
	full := s.connections.Add(1) > int64(s.Limits.Connections)
	defer s.connections.Add(-1)

	hello, err := reader.Read()
	var welcome *frame.Frame
	var beat time.Duration
	switch {
	case full:
		err = fmt.Errorf("connection limit: this broker serves at most %d connections; close some", s.Limits.Connections)
	case err == nil:
		welcome, idle.Idle, beat, err = s.logIn(hello)
	}
	ctx, stopped := context.WithCancel(context.Background())
	out := newOutbox(socket, beat, s.ended)
	go func() {
		defer stopped()
		out.run()
	}()
	if err != nil {
		out.send(errorFrame(hello, err))
		out.close()
	} else {
		out.send(welcome)
		s.read(ctx, reader, newClient(s, socket, out, welcome.Header.Get(frame.Version)))
	}
	<-ctx.Done()
	// Closing with unread input would reset the connection, and lose a last ERROR on its way.
	_, _ = io.Copy(io.Discard, socket)
}

func (s *Server) logIn(hello *frame.Frame) (welcome *frame.Frame, idle, beat time.Duration, err error) {
	if hello.Command != frame.CONNECT && hello.Command != frame.STOMP {
		return nil, 0, 0, errors.New("the first frame must be CONNECT")
	}
	offered := strings.Split(strings.ReplaceAll(hello.Header.Get(frame.AcceptVersion), " ", ""), ",")
	version := "1.2"
	if !slices.Contains(offered, version) {
		version = "1.1"
	}
	if !slices.Contains(offered, version) {
		return nil, 0, 0, errors.New("this broker speaks STOMP 1.2 and 1.1; say so in accept-version")
	}
	login := hello.Header.Get(frame.Login) + "\n" + hello.Header.Get(frame.Passcode)
	if subtle.ConstantTimeCompare([]byte(login), []byte(s.User+"\n"+s.Password)) != 1 {
		return nil, 0, 0, errors.New("wrong user or password")
	}
	var theySend, theyWant time.Duration
	if offer, ok := hello.Header.Contains(frame.HeartBeat); ok {
		if theySend, theyWant, err = frame.ParseHeartBeat(offer); err != nil {
			return nil, 0, 0, errors.New("heart-beat must be two numbers of milliseconds, as in 10000,10000")
		}
	}
	agree := func(period time.Duration) time.Duration {
		if period == 0 {
			return 0
		}
		return min(max(period, fastestBeat), 24*time.Hour)
	}
	theySend, theyWant = agree(theySend), agree(theyWant)
	return frame.New(frame.CONNECTED, frame.Version, version, frame.Server, protocol.ServerName+"/"+protocol.Version,
		frame.HeartBeat, fmt.Sprintf("%d,%d", theyWant.Milliseconds(), theySend.Milliseconds())), missedBeats * theySend, theyWant / 2, nil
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
		f.Header.Add(frame.Version, "1.1,1.2")
	}
	return f
}
