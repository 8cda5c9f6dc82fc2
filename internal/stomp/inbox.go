package stomp

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/go-stomp/stomp/v3/frame"
)

// ErrNoMessage means that a wait for a message ran out.
var ErrNoMessage = errors.New("no message came in time")

// Inbox collects one subscription's messages. It has no bound, so that unread
// messages never hold up the receipts behind them.
type Inbox struct {
	ID   string // never used before on its connection
	Conn *Conn

	frames  []*frame.Frame // guarded by Conn.mu
	arrived chan struct{}
}

// NewInbox prepares a subscription, which Subscribe then asks for.
func (c *Conn) NewInbox() *Inbox {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sequence++
	in := &Inbox{ID: "s" + strconv.Itoa(c.sequence), Conn: c, arrived: make(chan struct{}, 1)}
	c.inboxes[in.ID] = in
	return in
}

// Subscribe makes the frame that starts the subscription.
func (in *Inbox) Subscribe(destination string, headers ...string) *frame.Frame {
	return frame.New(frame.SUBSCRIBE, append([]string{frame.Id, in.ID, frame.Destination, destination}, headers...)...)
}

// Unsubscribe makes the frame that ends the subscription, and ignores its messages from now on.
func (in *Inbox) Unsubscribe() *frame.Frame {
	in.Conn.mu.Lock()
	defer in.Conn.mu.Unlock()
	delete(in.Conn.inboxes, in.ID)
	return frame.New(frame.UNSUBSCRIBE, frame.Id, in.ID)
}

// End unsubscribes, waits for the receipt, and tells whether a message came that nobody has read.
func (in *Inbox) End() (unread bool, err error) {
	err = in.Conn.Do(frame.New(frame.UNSUBSCRIBE, frame.Id, in.ID))
	in.Unsubscribe()
	return in.take() != nil, err
}

// Next waits for a message.
func (in *Inbox) Next(ctx context.Context, timeout time.Duration) (*frame.Frame, error) {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	for {
		if f := in.take(); f != nil {
			return f, nil
		}
		select {
		case <-in.arrived:
		case <-timer.C:
			return nil, ErrNoMessage
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-in.Conn.done:
			if f := in.take(); f != nil {
				return f, nil
			}
			return nil, in.Conn.Err()
		}
	}
}

// Reply waits for a message that the broker owes; silence ends the connection.
func (in *Inbox) Reply(ctx context.Context, patience time.Duration) (*frame.Frame, error) {
	f, err := in.Next(ctx, patience)
	if errors.Is(err, ErrNoMessage) {
		in.Conn.GiveUp()
		return nil, in.Conn.Err()
	}
	return f, err
}

func (in *Inbox) take() *frame.Frame {
	in.Conn.mu.Lock()
	defer in.Conn.mu.Unlock()
	if len(in.frames) == 0 {
		return nil
	}
	f := in.frames[0]
	in.frames[0] = nil
	in.frames = in.frames[1:]
	return f
}

func (c *Conn) route(f *frame.Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	in, ok := c.inboxes[f.Header.Get(frame.Subscription)]
	if !ok {
		return
	}
	in.frames = append(in.frames, f)
	select {
	case in.arrived <- struct{}{}:
	default:
	}
}
