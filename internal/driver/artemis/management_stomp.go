package artemis

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/go-stomp/stomp/v3/frame"
	"github.com/google/uuid"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/stomp"
)

// replyAddresses are shared, each client selecting its own replies: an address for each would pile up.
// There are several because Artemis tests a reply against every selector on its address. broker.xml declares them.
const replyAddresses = 16

type stompManager struct {
	*dialect
	replies      *stomp.Inbox
	replyAddress string
	replyTag     string
}

func (m *stompManager) post(_ context.Context, calls []call) error {
	var frames []*frame.Frame
	if m.replies == nil || m.replies.Conn != m.control {
		m.replies, m.replyTag = m.control.NewInbox(), uuid.NewString()
		m.replyAddress = fmt.Sprint("lab.replies.", rand.IntN(replyAddresses))
		frames = append(frames, m.replies.Subscribe(m.replyAddress, "subscription-type", "MULTICAST",
			"consumer-window-size", "-1", stomp.HeaderSelector, "JMSCorrelationID = '"+m.replyTag+"'"))
	}
	for _, c := range calls {
		// No content-length: with one, Artemis takes the body for bytes and cannot read the arguments.
		f := frame.New(frame.SEND, frame.Destination, managementAddress, "reply-to", m.replyAddress,
			"correlation-id", m.replyTag, resourceName, c.resource, c.kind, c.name)
		f.Body = c.body()
		frames = append(frames, f)
	}
	m.control.Post(frames...)
	return nil
}

func (m *stompManager) reply(ctx context.Context, patience time.Duration) (bool, []byte, error) {
	f, err := m.replies.Reply(ctx, patience)
	if err == nil {
		return f.Header.Get(operationSucceeded) == "true", f.Body, nil
	}
	// Artemis gives no cause when it refuses the request (AMQ339011), or the subscription to its reply (AMQ339016).
	refusals := []string{"does not have permission", "AMQ339011", "AMQ339016"}
	if !slices.ContainsFunc(refusals, func(sign string) bool { return strings.Contains(err.Error(), sign) }) {
		return false, nil, err
	}
	if err := m.reconnect(ctx); err != nil {
		return false, nil, err
	}
	return false, nil, messaging.ErrCannotManage
}

func (m *stompManager) lock(ctx context.Context, queue string) (func(), error) {
	inbox, err := m.subscribe(ctx, m.control, queue, stomp.HeaderSelector, nothing)
	if err == nil {
		return func() { _ = inbox.Conn.Do(inbox.Unsubscribe()) }, nil // The connection's end frees it too.
	}
	if !strings.Contains(err.Error(), "AMQ339016") {
		return nil, err
	}
	if err := m.reconnect(ctx); err != nil {
		return nil, err
	}
	return nil, errLocked
}

// reconnect follows a refusal, which over STOMP ends the connection.
func (a *dialect) reconnect(ctx context.Context) error {
	conn, err := wire.Dial(ctx, a.endpoint)
	if err == nil {
		a.control = conn
	}
	return err
}
