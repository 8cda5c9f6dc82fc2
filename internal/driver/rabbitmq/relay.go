package rabbitmq

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"acklab/internal/remote"
)

// relay passes the worker's frames to the broker and back. It keeps the worker in the check's virtual host, has what
// it lacks made just before it is needed, spaces out its requeues, and shows every frame to the witness.
type relay struct {
	broker   *Broker
	listener net.Listener
	end      context.CancelFunc
	// The worker gets a password of its own, since what it prints goes into reports.
	endpoint, login remote.Endpoint
}

func openRelay(ctx context.Context, broker *Broker) (*relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, end := context.WithCancel(ctx)
	r := &relay{broker: broker, listener: listener, end: end, login: broker.upstream}
	r.endpoint = remote.Endpoint{Host: listener.Addr().String(), User: r.login.User, Password: rand.Text(), AMQP: true}
	go func() {
		for {
			if worker, err := listener.Accept(); err == nil {
				go r.serve(ctx, worker)
			} else if errors.Is(err, net.ErrClosed) {
				return
			}
		}
	}()
	return r, nil
}

// close does nothing for nil.
func (r *relay) close() {
	if r != nil {
		_ = r.listener.Close()
		r.end()
	}
}

func (r *relay) serve(ctx context.Context, worker net.Conn) {
	defer worker.Close()
	greeting := make([]byte, len(greetings[0]))
	if _, err := io.ReadFull(worker, greeting); err != nil || !slices.Contains(greetings, string(greeting)) {
		_, _ = io.WriteString(worker, greetings[0]) // In another protocol it could reach another virtual host.
		return
	}
	server, err := r.broker.dialForWorker(ctx)
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	_, _ = server.Write(greeting) // A failure shows at the next read.
	seen := r.broker.witness.connect()
	defer seen.end()
	go r.passToBroker(ctx, worker, server, seen)
	// What the broker sends to a worker that has died is delivered all the same.
	for frames := bufio.NewReader(server); ; {
		f, err := readFrame(frames)
		if err != nil {
			return
		}
		seen.fromBroker(f)
		_, _ = worker.Write(f)
	}
}

func (r *relay) passToBroker(ctx context.Context, worker, server net.Conn, seen *connection) {
	// Only this half is closed, so that the broker still reads all that the worker wrote.
	defer func() { _ = server.(interface{ CloseWrite() error }).CloseWrite() }()
	for frames := bufio.NewReader(worker); ; {
		f, err := readFrame(frames)
		if err != nil {
			return
		}
		switch called, arguments := f.method(); called {
		case connectionStartOK:
			f = withLogin(f, r.endpoint.Password, r.login.User, r.login.Password)
		case connectionOpen:
			f = openFrame(r.broker.vhost)
		default:
			r.broker.supply(ctx, called, arguments)
		}
		time.Sleep(seen.delayBefore(f))
		seen.fromWorker(f)
		if _, err := server.Write(f); err != nil {
			return
		}
	}
}
