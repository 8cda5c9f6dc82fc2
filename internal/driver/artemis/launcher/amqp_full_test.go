//go:build full

package launcher

import (
	"bytes"
	"io"
	"net"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"acklab/internal/amqp"
	"acklab/internal/broker/trace"
	"acklab/internal/event"
	"acklab/internal/remote"
)

func dialAMQP(t *testing.T, port int) *amqp.Conn {
	t.Helper()
	conn, err := amqp.Dial(t.Context(), remote.Loopback(port, testUser, testPassword))
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// renaming gives a container another name than lab's, which makes its client somebody else's.
type renaming struct{ io.Writer }

func (r renaming) Write(data []byte) (int, error) {
	return r.Writer.Write(bytes.ReplaceAll(data, []byte("acklab-"), []byte("others-")))
}

func dialAsAnotherClient(t *testing.T, server *Server) *amqp.Conn {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	broker, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(server.Port()))
	must(t, err)
	go func() {
		defer broker.Close()
		if client, err := listener.Accept(); err == nil {
			defer client.Close()
			go func() { _, _ = io.Copy(client, broker) }()
			_, _ = io.Copy(renaming{broker}, client)
		}
	}()
	return dialAMQP(t, listener.Addr().(*net.TCPAddr).Port)
}

func sendAMQP(t *testing.T, conn *amqp.Conn, queue string, id any, properties ...amqp.Pair) {
	t.Helper()
	sender, err := conn.NewSender(t.Context(), queue, "queue")
	must(t, err)
	m := amqp.Message{Durable: true, Properties: properties, Body: []amqp.Section{{Code: amqp.Value, Value: "text"}}}
	m.Standard[amqp.MessageID] = id
	must(t, sender.Send(m, nil)(testTimeout))
}

func firstAMQP(t *testing.T, conn *amqp.Conn, from amqp.Source) (*amqp.Receiver, amqp.Delivery) {
	t.Helper()
	receiver, err := conn.NewReceiver(t.Context(), from)
	must(t, err)
	receiver.Grant(1)
	delivery, err := receiver.Next(t.Context(), testTimeout)
	must(t, err)
	return receiver, delivery
}

func browsedProperties(t *testing.T, conn *amqp.Conn, queue string) amqp.Map {
	t.Helper()
	_, delivery := firstAMQP(t, conn, amqp.Source{Queue: queue, Browse: true})
	m, err := amqp.DecodeMessage(delivery.Payload)
	must(t, err)
	return m.Properties
}

func TestAMQP(t *testing.T) {
	config, events := newConfig(t)
	records := make(chan trace.Record, 100)
	config.Trace = func(one ...trace.Record) { records <- one[0] }
	server := mustStart(t, config)

	t.Run("traces other clients, and not lab", func(t *testing.T) {
		const queue = "lab.traced"
		login(t, server).createQueue(queue)
		own, other := dialAMQP(t, server.Port()), dialAsAnotherClient(t, server)
		sendAMQP(t, own, queue, "ID:own")
		browsedProperties(t, own, queue)
		commitFirst := func(conn *amqp.Conn) {
			receiver, delivery := firstAMQP(t, conn, amqp.Source{Queue: queue})
			transaction, err := conn.Begin(t.Context())
			must(t, err)
			receiver.Accept(delivery, transaction)
			must(t, conn.Commit(transaction))
		}
		commitFirst(own)
		sendAMQP(t, other, queue, "ID:other")
		commitFirst(other)
		for _, kind := range []trace.Kind{"sent", "delivered", "committed"} {
			if got := receive(t, records); got.Kind != kind || got.MessageID != "ID:other" {
				t.Errorf("got %+v, want %s of ID:other", got, kind)
			}
		}
	})

	t.Run("stamps a STOMP delivery, and leaves the message as it was sent", func(t *testing.T) {
		c, conn, id := login(t, server), dialAMQP(t, server.Port()), uuid.New()
		c.createQueue("lab.a.orders")
		c.createQueue("lab.a.dlq")
		c.setRetries("lab.a.orders", 2, "lab.a.dlq")
		sent := amqp.Map{{Key: "order", Value: "order-1"}, {Key: "JMSXDeliveryCount", Value: int32(7)}}
		sendAMQP(t, conn, "lab.a.orders", id, sent...)
		crashOn(t, server, "lab.a.orders", 1)
		crashOn(t, server, "lab.a.orders", 2)
		dead := event.As[event.DeadLetter](receive(t, events))
		if dead.MessageID != "ID:"+id.String() || dead.Order != "order-1" || dead.Attempts != 2 {
			t.Errorf("got %+v", dead)
		}
		if diff := cmp.Diff(sent, browsedProperties(t, conn, "lab.a.dlq")); diff != "" {
			t.Error(diff)
		}
		if got := c.take("lab.a.dlq"); got.Header.Get("labMessageId") != dead.MessageID || string(got.Body) != "text" {
			t.Errorf("got %q, %q", *got.Header, got.Body)
		}
	})

	t.Run("adds nothing to a message that is browsed", func(t *testing.T) {
		c := login(t, server)
		c.createQueue("lab.browsed")
		c.send("lab.browsed")
		got := browsedProperties(t, dialAMQP(t, server.Port()), "lab.browsed")
		if got.Get("JMSXDeliveryCount") != nil {
			t.Errorf("got %v", got)
		}
	})
}
