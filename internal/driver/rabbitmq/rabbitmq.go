// Package rabbitmq is what the crash test needs of RabbitMQ, and no more: a virtual host of its own, on a server that
// it starts or is given. The worker comes through a relay, which counts what AMQP 0-9-1 has no request for.
package rabbitmq

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/remote"
)

// Running is a RabbitMQ that somebody else runs.
type Running struct {
	Endpoint      remote.Endpoint
	ManagementURL string // "" for the customary port of the same host
}

// Route is where orders are published. The zero value leads straight to their queue.
type Route struct{ Exchange, Key string }

// Terms say what a check needs.
type Terms struct {
	Running *Running // nil to start one
	Dir     string   // for the data of one that is started
	Queue   string   // of the orders
	Route   Route
	Naming  policy.Naming
	Emit    event.Sink // gets the deliveries from Queue, and what became of them
}

// Broker is a virtual host, for as long as one check lasts.
type Broker struct {
	Terms
	witness *witness
	relay   *relay

	mu       sync.Mutex // one request at a time; it guards what follows
	server   *Server    // nil unless the lab started it
	upstream remote.Endpoint
	api      *management
	vhost    string
	conn     *amqp.Connection
	channel  *amqp.Channel
	topology
	confirming *amqp.Channel // the last that was asked for confirms
	returns    chan amqp.Return
	firstOrder string                 // the business ID of the first that reached a queue
	collected  map[string]*collection // by queue
}

// Open makes the virtual host. Its queues are made when the worker turns out to lack them.
func Open(ctx context.Context, terms Terms) (_ *Broker, err error) {
	b := &Broker{
		Terms: terms, witness: newWitness(terms.Queue, terms.Emit), topology: newTopology(),
		collected: map[string]*collection{},
	}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	if b.Route.Exchange == "" {
		b.Route.Key = b.Queue
	}
	running := terms.Running
	if running == nil {
		if b.server, err = NewServer(terms.Dir); err != nil {
			return nil, err
		}
		if running, err = b.server.Start(ctx); err != nil {
			return nil, err
		}
	}
	if err := b.reach(*running); err != nil {
		return nil, err
	}
	if err := b.claimVirtualHost(ctx); err != nil {
		return nil, err
	}
	b.relay, err = openRelay(context.WithoutCancel(ctx), b)
	return b, err
}

func (b *Broker) reach(running Running) (err error) {
	b.upstream = running.Endpoint
	if b.upstream.User == "" { // as in every AMQP 0-9-1 client
		b.upstream.User, b.upstream.Password = "guest", "guest"
	}
	b.api, err = newManagement(b.upstream, running.ManagementURL)
	return err
}

// Endpoint is the worker's way in. Whichever virtual host it asks for there, it gets the check's.
func (b *Broker) Endpoint() remote.Endpoint { return b.relay.endpoint }

// Restart stops a server that the lab started in good order, and starts it again.
func (b *Broker) Restart(ctx context.Context) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.server == nil {
		return errors.New("a RabbitMQ that lab did not start is never restarted")
	}
	b.server.stop(ctx)
	running, err := b.server.Start(ctx)
	if err == nil {
		err = b.reach(*running)
	}
	if err == nil {
		b.conn, err = b.dial(ctx, b.vhost)
	}
	b.channel = nil
	b.forgetTopology()
	return err
}

// Close leaves nothing: no server that it started, and no virtual host on any other.
func (b *Broker) Close() {
	b.relay.close()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.server != nil {
		b.server.Kill()
	} else if b.vhost != "" {
		_ = b.api.removeVirtualHost(context.Background(), b.vhost) // The next check would.
	}
	if b.conn != nil {
		hangUp(b.conn)
	}
}

func hangUp(conn *amqp.Connection) { _ = conn.CloseDeadline(time.Now().Add(time.Second)) }

// patience bounds the wait for the broker, which may share a busy machine with the worker.
const patience = time.Minute

func (b *Broker) dial(ctx context.Context, vhost string) (*amqp.Connection, error) {
	socket, err := remote.Open(ctx, b.upstream)
	if err != nil {
		return nil, exit.Errorf(exit.NoBroker, "RabbitMQ cannot be reached at %s (%w). Check --broker.", b.upstream, err)
	}
	_ = socket.SetDeadline(time.Now().Add(patience)) // The client lifts it once it has logged in.
	conn, err := amqp.Open(socket, amqp.Config{
		SASL:  []amqp.Authentication{&amqp.PlainAuth{Username: b.upstream.User, Password: b.upstream.Password}},
		Vhost: vhost, Heartbeat: patience / 2, Locale: "en_US",
	})
	if err != nil {
		_ = socket.Close()
		return nil, exit.Errorf(exit.NoBroker, "%s did not let lab into its virtual host (%w). "+
			"Check that --broker and --management-url name one RabbitMQ.", b.upstream, err)
	}
	return conn, nil
}

// dialForWorker gives the relay a socket to the server, wherever a restart has put that.
func (b *Broker) dialForWorker(ctx context.Context) (net.Conn, error) {
	b.mu.Lock()
	upstream := b.upstream
	b.mu.Unlock()
	return remote.Open(ctx, upstream)
}

// ask makes a request. A refusal closes its channel, so the next request gets another.
func (b *Broker) ask(request func(*amqp.Channel) error) (err error) {
	if b.channel == nil || b.channel.IsClosed() {
		if b.channel, err = b.conn.Channel(); err != nil {
			return exit.Errorf(exit.NoBroker, "The connection to RabbitMQ was lost (%w), so the check has no verdict.", err)
		}
	}
	if err := request(b.channel); err != nil {
		b.channel = nil
		return fmt.Errorf("RabbitMQ refused a request of the check: %w", err)
	}
	return nil
}

func isRefusal(err error, code int) bool {
	refusal, refused := errors.AsType[*amqp.Error](err)
	return refused && refusal.Code == code
}

// IsAt reports whether a server calls itself RabbitMQ, which it does before any login.
func IsAt(ctx context.Context, endpoint remote.Endpoint) bool {
	endpoint.ReplyTimeout = time.Second
	socket, err := remote.Open(ctx, endpoint)
	if err != nil {
		return false
	}
	defer socket.Close()
	_ = socket.SetDeadline(time.Now().Add(endpoint.ReplyTimeout))
	_, _ = io.WriteString(socket, greetings[0]) // A failure shows at the read.
	start, err := readFrame(socket)
	return err == nil && bytes.Contains(start, []byte("RabbitMQ"))
}
