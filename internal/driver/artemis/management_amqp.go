package artemis

import (
	"context"
	"errors"
	"strings"
	"time"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
)

// amqpManager takes its replies from a temporary queue, which Artemis deletes with the connection.
type amqpManager struct {
	conn     *amqp.Conn
	requests *amqp.Sender
	replies  *amqp.Receiver
}

func (a *dialect) newAMQPManager(ctx context.Context) (*amqpManager, error) {
	requests, err := a.sender(ctx, route{managementAddress, "ANYCAST"})
	if err != nil {
		return nil, err
	}
	replies, err := a.amqp.NewReceiver(ctx, amqp.Source{})
	return &amqpManager{a.amqp, requests, replies}, err
}

func (m *amqpManager) post(_ context.Context, calls []call) error {
	m.replies.Grant(len(calls))
	var waits []func(time.Duration) error
	for _, c := range calls {
		request := amqp.Message{
			Properties: amqp.Map{{Key: resourceName, Value: c.resource}, {Key: c.kind, Value: c.name}},
			Body:       []amqp.Section{{Code: amqp.Value, Value: string(c.body())}},
		}
		request.Standard[amqp.ReplyTo] = m.replies.Address()
		waits = append(waits, m.requests.Send(request, nil))
	}
	for _, wait := range waits {
		// Artemis accepts a request only once it has carried it out.
		err := wait(slowPatience * m.conn.ReplyTimeout)
		if err == nil {
			continue
		}
		// Where only manage is lacking, Artemis trips over a null while it refuses.
		if amqp.Is(err, amqp.Unauthorized) || strings.Contains(err.Error(), "markAsRollbackOnly") {
			return messaging.ErrCannotManage
		}
		return err
	}
	return nil
}

func (m *amqpManager) reply(ctx context.Context, patience time.Duration) (bool, []byte, error) {
	delivery, err := m.replies.Reply(ctx, patience)
	if err != nil {
		return false, nil, err
	}
	reply, err := amqp.DecodeMessage(delivery.Payload)
	var body string
	if len(reply.Body) > 0 {
		body = amqp.Text(reply.Body[0].Value)
	}
	return reply.Properties.Get(operationSucceeded) == true, []byte(body), err
}

func (m *amqpManager) lock(ctx context.Context, queue string) (func(), error) {
	consumer, err := m.conn.NewReceiver(ctx, amqp.Source{Queue: queue + "::" + queue, Selector: nothing})
	if _, refused := errors.AsType[amqp.Error](err); refused {
		return nil, errLocked
	}
	return func() { _ = consumer.Close() }, err // The connection's end frees it too.
}
