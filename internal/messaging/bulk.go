package messaging

import (
	"context"
	"errors"
	"fmt"
)

// ScanOptions say what a scan must bring of each message. The less, the quicker, and the less it disturbs.
type ScanOptions struct {
	Queue  string
	Bodies bool // with Size
	Whole  bool // the message is to be written anew, so Opaque must be set too

	// Headers is a hint: the caller wants no message without these values, so a dialect may leave such ones out.
	Headers map[string]string
}

// Scanned sums up a scan.
type Scanned struct {
	Counts      // at its start
	Seen   int  // messages looked at, those left out by the hint included
	Held   bool // messages were hidden from consumers while they were read
	Moving bool // the queue changed meanwhile, so it may have missed a message
}

// ErrEnough ends a scan or a transfer early, with no error. What was decided before it still takes effect.
var ErrEnough = errors.New("no more messages are wanted")

// Action is what a transfer does with one message. The zero value leaves it untouched.
type Action struct {
	To      string   // moves it there, where its attempts start afresh
	Edited  *Content // with To: replaces its content, under a new JMSMessageID
	Discard bool
}

// Outcome is what came of an Action.
type Outcome struct {
	ID   string // the JMSMessageID at its new place; "" when the broker did not say
	Kept error  // why it is still where it was, or ErrTaken
}

// ErrTaken is the Outcome for a message that somebody else took first.
var ErrTaken = errors.New("another client took it first")

// Transfer is the caller's part in moving or discarding messages. One goroutine at a time calls its functions.
type Transfer struct {
	Decide  func(Stored) (Action, error)
	Batch   int          // the most actions in one step; 0 lets the dialect choose
	Prepare func() error // optional; runs before the actions decided so far take effect

	// Done gets each action once the broker has confirmed or refused it. Its message may lack the body.
	Done func(Stored, Action, Outcome)
}

// Bulk works through whole queues, in memory that does not grow with them. Each method covers the messages
// that were ready at its start, in delivery order, and changes nothing about those that it only looks at.
type Bulk interface {
	// Scan shows the messages to visit.
	Scan(ctx context.Context, options ScanOptions, visit func(Stored) error) (Scanned, error)
	// Transfer carries out an action on each message. Killed at any moment and run
	// again, with whatever actions, it neither loses a message nor doubles one.
	Transfer(ctx context.Context, options ScanOptions, transfer Transfer) (Scanned, error)
}

// Stager is a broker on which a Transfer that is cut short leaves messages aside, where no queue counts them.
type Stager interface {
	// Staged counts those that the next Transfer of each of the queues would deal with.
	Staged(ctx context.Context, queues []string) (int, error)
}

// CheckNothingStaged refuses queues whose removal would take such messages with it.
func CheckNothingStaged(ctx context.Context, admin Admin, queues ...string) error {
	stager, stages := admin.(Stager)
	if !stages || len(queues) == 0 {
		return nil
	}
	staged, err := stager.Staged(ctx, queues)
	if err == nil && staged > 0 {
		return fmt.Errorf("An unfinished `lab queue replay` or `discard` has %d message(s) in hand, "+
			"so nothing was removed. Run it again, or throw them away with --force.", staged)
	}
	return err
}

// Load is what is about to be put on a queue.
type Load struct {
	Messages, Bytes int
	Moved           bool // by a replay; otherwise it is sent
}

// Unfit says why a queue would not keep a load, or would push other messages out for it.
type Unfit string

func (u Unfit) Error() string { return string(u) }

// Shortfall says that a queue has gained fewer messages than the broker confirmed.
type Shortfall string

func (s Shortfall) Error() string { return string(s) }

// Recount returns Shortfall unless the queue has gained at least so many messages since it was admitted to.
type Recount func(ctx context.Context, sent int) error

// Gate is a broker whose queues may drop what it has confirmed. Its Transfer asks by itself.
type Gate interface {
	// Admit changes nothing. It returns Unfit, or the check to make after the sends.
	Admit(ctx context.Context, queue string, load Load) (Recount, error)
}

// Admit asks a broker that is a Gate. Any other keeps what it confirms.
func Admit(ctx context.Context, broker Broker, queue string, load Load) (Recount, error) {
	if gate, mayDrop := broker.(Gate); mayDrop {
		return gate.Admit(ctx, queue, load)
	}
	return func(context.Context, int) error { return nil }, nil
}
