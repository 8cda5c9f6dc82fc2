// Package server is the built-in broker's STOMP face. One goroutine, the loop, owns all
// state; each connection has a reader that feeds it and a writer that it feeds.
package server

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/queue"
	"acklab/internal/broker/store"
	"acklab/internal/broker/trace"
	"acklab/internal/event"
	"acklab/internal/remote"
)

// Config says where and how to serve.
type Config struct {
	Dir            string
	Port           int // on loopback; 0 for any
	User, Password string
	Limits         Limits
	Naming         policy.Naming
	Events         event.Sink
	Trace          trace.Sink // optional
}

// storage makes a step's writes durable.
type storage interface {
	Write(queue.Writes) error
	Close() error
}

// Server is a running broker.
type Server struct {
	Config
	listener    net.Listener
	connections atomic.Int64
	jobs        chan func()
	ending      sync.Once
	quit        chan struct{} // asks the loop to end
	ended       chan struct{} // the loop has ended
	failure     chan error

	// Only the loop touches what follows.
	store       storage
	machine     *queue.Machine
	clients     map[*client]struct{}
	now         time.Time
	afterCommit []func()
	toWake      []*outbox      // at the end of this step
	witnessed   []trace.Record // in this step
	stagedBytes int            // held by open transactions
	listed      int            // messages in listings that are not yet written
	diskRoom    int            // left for this step's sends; negative until measured
}

// Start opens the data and serves it.
func Start(config Config) (*Server, error) {
	opened, snapshot, err := store.Open(filepath.Join(config.Dir, "queues.db"))
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", remote.Loopback(config.Port, "", "").Host)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("Port %d cannot be used (%w). Try `lab broker start --port 0`.", config.Port, err),
			opened.Close())
	}
	s := &Server{
		Config: config, listener: listener, store: opened,
		machine: queue.New(time.Now(), config.Naming, snapshot, config.Limits.StoredBytes),
		clients: map[*client]struct{}{}, jobs: make(chan func(), 256),
		quit: make(chan struct{}), ended: make(chan struct{}), failure: make(chan error, 1),
	}
	go s.accept()
	go s.loop()
	return s, nil
}

// Port is the one that it listens on.
func (s *Server) Port() int { return s.listener.Addr().(*net.TCPAddr).Port }

// Done receives the cause if the server ends by itself.
func (s *Server) Done() <-chan error { return s.failure }

// Kill stops serving and leaves the data as a dying process would.
func (s *Server) Kill() {
	s.ending.Do(func() { close(s.quit) })
	<-s.ended
}

// Stop stops serving and closes the data. Everything confirmed is on disk already.
func (s *Server) Stop() error {
	s.Kill()
	return s.store.Close()
}

func (s *Server) accept() {
	for {
		socket, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(10 * time.Millisecond) // Out of file descriptors, until a client leaves.
		default:
			go s.serve(socket)
		}
	}
}

// post hands a job to the loop, and reports whether the loop is still there.
func (s *Server) post(job func()) bool {
	select {
	case s.jobs <- job:
		return true
	case <-s.ended:
		return false
	}
}

// loop is the group commit: whatever arrived during one sync shares the next.
func (s *Server) loop() {
	defer s.shutDown()
	alarm := time.NewTimer(0)
	for {
		job := func() {}
		select {
		case job = <-s.jobs:
		case <-alarm.C:
		case <-s.quit:
			return
		}
		s.now, s.diskRoom = time.Now(), -1
		s.machine.Advance(s.now)
		job()
		for range len(s.jobs) {
			job = <-s.jobs
			s.now = time.Now() // Never before the request, or its delay would end early.
			job()
		}
		if err := s.commit(); err != nil {
			// Memory is now ahead of the disk, and only a restart makes them agree.
			s.failure <- fmt.Errorf("The broker stopped because its data cannot be written (%w). "+
				"No confirmed persistent message is lost: free some disk space, then run `lab broker start`.", err)
			return
		}
		if next := s.machine.NextAlarm(); !next.IsZero() {
			alarm.Reset(time.Until(next))
		}
	}
}

// commit makes the step durable, and only then lets anyone hear of it.
func (s *Server) commit() error {
	effects := s.machine.Step(s.now)
	if err := s.store.Write(effects.Writes); err != nil {
		return err
	}
	s.publishTrace(effects.Deliveries)
	for _, dead := range effects.DeadLetters {
		s.Events(deadLetterEvent(dead))
	}
	for _, tell := range s.afterCommit {
		tell()
	}
	s.afterCommit = nil
	for _, delivery := range effects.Deliveries {
		delivery.Consumer.Owner.(*subscription).deliver(delivery.Message)
	}
	for _, out := range s.toWake {
		out.wake()
	}
	s.toWake = nil
	return nil
}

func (s *Server) shutDown() {
	_ = s.listener.Close()
	for c := range s.clients {
		_ = c.socket.Close()
	}
	close(s.ended)
}
