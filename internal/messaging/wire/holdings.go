package wire

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

// TransactionID is reused, because Artemis keeps a session for each distinct one.
const TransactionID = "tx"

// Hold is the subscription that brought one delivery. With one for each, settling
// a delivery never pulls another that would then be charged an attempt.
type Hold struct {
	Inbox *stomp.Inbox
	AckID string
}

// Holdings are the deliveries that a dialect has yet to settle.
type Holdings map[*messaging.Delivery]Hold

// Receive waits for the one message of a fresh subscription, whose SUBSCRIBE is already written.
func (h Holdings) Receive(
	ctx context.Context, inbox *stomp.Inbox, options messaging.ReceiveOptions, read func(*frame.Frame) messaging.Stored,
) (*messaging.Delivery, error) {
	f, err := inbox.Next(ctx, options.Timeout)
	if errors.Is(err, stomp.ErrNoMessage) {
		// A receipt proves that the broker was listening.
		var late bool
		if late, err = inbox.End(); err == nil && late {
			return nil, messaging.ErrLate
		} else if err == nil {
			return nil, messaging.ErrTimeout
		}
	} else if ctx.Err() != nil && f == nil {
		_ = inbox.Conn.Do(inbox.Unsubscribe()) // A message on its way goes back uncounted.
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, CannotRead(options.Queue, err)
	}
	d := &messaging.Delivery{Stored: read(f), Queue: options.Queue}
	d.Redelivered, d.Attempt = attemptOf(f)
	h[d] = Hold{inbox, f.Header.Get(frame.Ack)}
	return d, nil
}

// CannotRead explains a failure to subscribe or receive.
func CannotRead(queue string, cause error) error {
	return fmt.Errorf("%s cannot be read: %w. If the broker stopped, run `lab broker start`; otherwise `lab doctor`.",
		queue, cause)
}

// AwaitReturns waits briefly until no consumer holds a message of the queue. A live worker may never let go.
func AwaitReturns(ctx context.Context, admin messaging.Admin, queue string) error {
	_, err := Poll(ctx, time.Second, func() (bool, error) {
		stats, err := admin.Stats(ctx, queue)
		return stats.Delivering == 0, err
	})
	return err
}

// Take forgets the deliveries and returns their holds, by connection.
func (h Holdings) Take(deliveries []*messaging.Delivery) map[*stomp.Conn][]Hold {
	byConn := map[*stomp.Conn][]Hold{}
	for _, d := range deliveries {
		held := h[d]
		delete(h, d)
		byConn[held.Inbox.Conn] = append(byConn[held.Inbox.Conn], held)
	}
	return byConn
}

// Release unsubscribes, which on both brokers gives a message back uncounted.
func (h Holdings) Release(deliveries []*messaging.Delivery) error {
	for conn, holds := range h.Take(deliveries) {
		var frames []*frame.Frame
		for _, held := range holds {
			frames = append(frames, held.Inbox.Unsubscribe())
		}
		if err := conn.Do(frames...); err != nil {
			return fmt.Errorf("The broker did not confirm that it has the held messages back (%w). They return by themselves; "+
				"check with `browse`.", err)
		}
	}
	return nil
}

// TransactionFrame makes a BEGIN, a COMMIT or an ABORT.
func TransactionFrame(command string) *frame.Frame {
	return frame.New(command, frame.Transaction, TransactionID)
}

// DoInChunks keeps each write small, so that none outlasts the connection's patience.
func DoInChunks(conn *stomp.Conn, frames []*frame.Frame) error {
	for len(frames) > 0 {
		n := min(len(frames), 1000)
		if err := conn.Do(frames[:n]...); err != nil {
			return err
		}
		frames = frames[n:]
	}
	return nil
}

// Poll repeats check until it is satisfied or the time is up, and says which.
func Poll(ctx context.Context, limit time.Duration, check func() (bool, error)) (bool, error) {
	end := time.Now().Add(limit)
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if done, err := check(); done || err != nil || time.Now().After(end) {
			return done, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}
