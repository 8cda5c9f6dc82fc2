package dialect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

// transactionID is reused, because Artemis keeps a session for each distinct one.
const transactionID = "tx"

// hold is the subscription that brought one delivery. With one for each, settling
// a delivery never pulls another that would then be charged an attempt.
type hold struct {
	inbox *stomp.Inbox
	ackID string
}

// holdings are the deliveries that a dialect has yet to settle.
type holdings map[*messaging.Delivery]hold

// receive waits for the one message of a fresh subscription, whose SUBSCRIBE is already written.
func (h holdings) receive(ctx context.Context, inbox *stomp.Inbox, want messaging.Want, read func(*frame.Frame) messaging.Stored) (*messaging.Delivery, error) {
	f, err := inbox.Next(ctx, want.Timeout)
	if errors.Is(err, stomp.ErrNoMessage) {
		// A receipt proves that the broker was listening, and that the queue really had nothing.
		if err = inbox.Conn.Do(inbox.Unsubscribe()); err == nil {
			return nil, messaging.ErrTimeout
		}
	} else if ctx.Err() != nil && f == nil {
		_ = inbox.Conn.Do(inbox.Unsubscribe()) // A message on its way goes back uncounted.
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, cannotRead(want.Queue, err)
	}
	d := &messaging.Delivery{Stored: read(f), Queue: want.Queue}
	d.Redelivered, d.Attempt = attemptOf(f)
	h[d] = hold{inbox, f.Header.Get(frame.Ack)}
	return d, nil
}

func cannotRead(queue string, cause error) error {
	return fmt.Errorf("%s cannot be read: %w. If the broker stopped, run `lab broker start`; otherwise `lab doctor`.", queue, cause)
}

// awaitReturns waits briefly until no consumer holds a message of the queue. A live worker may never let go.
func awaitReturns(ctx context.Context, admin messaging.Admin, queue string) error {
	_, err := poll(ctx, time.Second, func() (bool, error) {
		stats, err := admin.Stats(ctx, queue)
		return stats.Delivering == 0, err
	})
	return err
}

// take forgets the deliveries and returns their holds, by connection.
func (h holdings) take(deliveries []*messaging.Delivery) map[*stomp.Conn][]hold {
	byConn := map[*stomp.Conn][]hold{}
	for _, d := range deliveries {
		held := h[d]
		delete(h, d)
		byConn[held.inbox.Conn] = append(byConn[held.inbox.Conn], held)
	}
	return byConn
}

// Release unsubscribes, which on both brokers gives a message back uncounted.
func (h holdings) Release(deliveries []*messaging.Delivery) error {
	for conn, holds := range h.take(deliveries) {
		var frames []*frame.Frame
		for _, held := range holds {
			frames = append(frames, held.inbox.Unsubscribe())
		}
		if err := conn.Do(frames...); err != nil {
			return fmt.Errorf("The broker did not confirm that it has the held messages back (%w). They return by themselves; check with `browse`.", err)
		}
	}
	return nil
}

func transactionFrame(command string) *frame.Frame {
	return frame.New(command, frame.Transaction, transactionID)
}

// doInChunks keeps each write small, so that none outlasts the connection's patience.
func doInChunks(conn *stomp.Conn, frames []*frame.Frame) error {
	for len(frames) > 0 {
		n := min(len(frames), 1000)
		if err := conn.Do(frames[:n]...); err != nil {
			return err
		}
		frames = frames[n:]
	}
	return nil
}

// poll repeats check until it is satisfied or the time is up, and says which.
func poll(ctx context.Context, limit time.Duration, check func() (bool, error)) (bool, error) {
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
