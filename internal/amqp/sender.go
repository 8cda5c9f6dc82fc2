package amqp

import (
	"cmp"
	"context"
	"errors"
	"time"

	"acklab/internal/remote"
)

// Sender is a link that messages leave over.
type Sender struct{ *link }

// NewSender attaches to an address. The capability says what kind it is: queue or topic.
func (c *Conn) NewSender(ctx context.Context, address string, capability Symbol) (*Sender, error) {
	terminus := composite(target, address, nil, nil, nil, nil, nil, capability)
	l, err := c.attach(ctx, false, unsettledMode, composite(source), terminus)
	return &Sender{l}, err
}

// ErrNoCredit is the refusal of a broker that takes nothing more for now.
const ErrNoCredit remote.Refusal = "it gives no credit for a send, as when the address or its disk is full"

// Send starts a send, within a transaction unless that is nil, and returns the wait for the broker's answer.
// Neither heeds Ctrl-C, which would only turn an answer into doubt.
func (s *Sender) Send(m Message, within Transaction) (wait func(patience time.Duration) error) {
	answer, err := s.start(m, within)
	return func(patience time.Duration) error {
		if err != nil {
			return err
		}
		_, err := s.finish(answer, patience)
		return err
	}
}

func (s *Sender) start(m Message, within Transaction) (*outcome, error) {
	c := s.conn
	err := c.await(context.Background(), c.ReplyTimeout, func() bool { return s.credit > 0 || s.ended != nil })
	if errors.Is(err, ErrSilence) {
		return nil, ErrNoCredit
	} else if err != nil || s.ended != nil {
		return nil, cmp.Or(err, s.ended)
	}
	var state any
	if within != nil {
		state = composite(transactional, []byte(within))
	}
	id, answer := c.nextDeliveryID, &outcome{}
	c.nextDeliveryID, c.unsettled[id] = id+1, answer
	s.credit, s.deliveryCount = s.credit-1, s.deliveryCount+1
	const roomForFields = 128
	for payload := m.Encode(); len(payload) > 0; {
		if err := c.awaitReply(context.Background(), c.ReplyTimeout, func() bool { return c.peersWindow > 0 }); err != nil {
			return nil, err
		}
		size := min(len(payload), c.peersLargestFrame-roomForFields)
		tag, more := big.AppendUint32(nil, id), size < len(payload)
		c.write(amqpFrame, composite(transfer, s.handle, id, tag, uint32(0), false, more, nil, state), payload[:size])
		c.nextOutgoingID, c.peersWindow, payload = c.nextOutgoingID+1, c.peersWindow-1, payload[size:]
	}
	return answer, nil
}

// finish returns the fields of a yes.
func (s *Sender) finish(answer *outcome, patience time.Duration) (List, error) {
	err := s.conn.awaitReply(context.Background(), patience, func() bool { return answer.known || s.ended != nil })
	if !answer.known {
		return nil, cmp.Or(err, s.ended)
	}
	code, fields := fieldsOf(answer.state)
	if code == transactional {
		code, fields = fieldsOf(fields.At(1))
	}
	switch code {
	case accepted, declared:
		return fields, nil
	case rejected:
		return nil, errorOf(fields.At(0))
	default:
		return nil, remote.Refusal("it handed the message back, as when the address is full")
	}
}

// Transaction is the ID of one that is open.
type Transaction []byte

// Begin opens a transaction.
func (c *Conn) Begin(ctx context.Context) (Transaction, error) {
	if c.transactions == nil {
		l, err := c.attach(ctx, false, unsettledMode, composite(source),
			composite(coordinator, Symbol("amqp:local-transactions")))
		if err != nil {
			return nil, err
		}
		c.transactions = &Sender{l}
	}
	fields, err := c.coordinate(composite(declare))
	id, _ := fields.At(0).([]byte)
	return id, err
}

// Commit makes a transaction's sends and acceptances take effect together.
func (c *Conn) Commit(t Transaction) error {
	_, err := c.coordinate(composite(discharge, []byte(t), false))
	return err
}

// Rollback drops them.
func (c *Conn) Rollback(t Transaction) error {
	_, err := c.coordinate(composite(discharge, []byte(t), true))
	return err
}

func (c *Conn) coordinate(request Described) (List, error) {
	answer, err := c.transactions.start(Message{Body: []Section{{Value, request}}}, nil)
	if err != nil {
		return nil, err
	}
	return c.transactions.finish(answer, c.ReplyTimeout)
}
