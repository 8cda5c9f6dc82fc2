package server

import (
	"fmt"
	"net"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/stomp"
)

// client is a connection as the loop sees it.
type client struct {
	*Server
	socket   net.Conn
	out      *outbox
	version  stomp.Version
	clientID string // with a name, that of a durable subscription

	subscriptions map[string]*subscription
	holding       map[int64]*subscription // unsettled deliveries, by message ID
	transactions  map[string]*transaction
	unread        map[*listing]int // the size of each listing that is not yet written
	adminReplies  string           // the ID of its subscription to the admin queue
	dropped       bool
}

func newClient(s *Server, socket net.Conn, out *outbox, agreed terms) *client {
	return &client{
		Server: s, socket: socket, out: out, version: agreed.version, clientID: agreed.clientID, unread: map[*listing]int{},
		subscriptions: map[string]*subscription{}, holding: map[int64]*subscription{},
		transactions: map[string]*transaction{},
	}
}

// tell queues output for when this step is durable.
func (c *client) tell(item output) {
	c.afterCommit = append(c.afterCommit, func() { c.write(item) })
}

// write waits for the end of the step, so that a receipt and the next delivery share one packet.
func (c *client) write(item output) {
	if c.out.hold(item) {
		c.toWake = append(c.toWake, c.out)
	}
}

func (c *client) handle(f *frame.Frame) {
	if c.dropped {
		return
	}
	if err := c.obey(f); err != nil {
		c.refuse(f, err)
		return
	}
	if receipt, ok := f.Header.Contains(frame.Receipt); ok {
		c.tell(output{frame: frame.New(frame.RECEIPT, frame.ReceiptId, receipt)})
	}
	if f.Command == frame.DISCONNECT {
		c.drop()
	}
}

// obey carries out a frame whole, or returns an error having changed no queue.
func (c *client) obey(f *frame.Frame) error {
	if err := refuseMissingFeatures(f); err != nil {
		return err
	}
	switch f.Command {
	case frame.SEND:
		return c.send(f)
	case frame.SUBSCRIBE:
		return c.subscribe(f)
	case frame.UNSUBSCRIBE:
		return c.unsubscribe(f)
	case frame.ACK, frame.NACK:
		return c.acknowledge(f)
	case frame.BEGIN:
		return c.begin(f)
	case frame.COMMIT, frame.ABORT:
		return c.endTransaction(f)
	case frame.DISCONNECT:
		return nil
	default:
		return fmt.Errorf("%.40s is not a frame that a connected client sends", f.Command)
	}
}

// refuse sends an ERROR, after which STOMP requires the connection to end.
func (c *client) refuse(cause *frame.Frame, err error) {
	if !c.dropped {
		c.tell(output{frame: errorFrame(cause, err)})
		c.drop()
	}
}

// drop ends the connection: its transactions abort, and what it holds counts as failed.
func (c *client) drop() {
	if c.dropped {
		return
	}
	c.dropped = true
	for id := range c.transactions {
		c.forgetTransaction(id)
	}
	for _, sub := range c.subscriptions {
		sub.witnessReturnOfAll("disconnected")
		c.machine.Abandon(c.now, &sub.Consumer)
	}
	c.tell(output{last: true})
	c.afterCommit = append(c.afterCommit, func() { delete(c.clients, c) })
}

func required(f *frame.Frame, header string) (string, error) {
	if value := f.Header.Get(header); value != "" {
		return value, nil
	}
	return "", fmt.Errorf("%s needs the header %s", f.Command, header)
}
