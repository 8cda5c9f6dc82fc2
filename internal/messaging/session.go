package messaging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/remote"
)

// Mode is a JMS acknowledgement mode.
type Mode string

// The modes.
const (
	Transacted Mode = "transacted" // Commit confirms every receive and send; Rollback undoes them
	Auto       Mode = "auto"       // confirmed as Receive returns or, for a listener, after its work
	DupsOK     Mode = "dups-ok"    // confirmed lazily, a batch at a time
	Client     Mode = "client"     // one acknowledgement covers all that the session has received
	Individual Mode = "individual" // an acknowledgement covers that message alone
)

// Options shape a session. The zero value is transacted, one delivery at a time.
type Options struct {
	Mode       Mode
	Listener   bool          // the work runs in a listener, which confirms by returning
	Batch      int           // deliveries to one confirmation
	AckTimeout time.Duration // gives back a delivery left unacknowledged for this long
	CrashAt    CrashPlan
	Die        func() // ends the process
}

// Session receives, works and confirms, and says so. One goroutine uses it.
type Session struct {
	Options
	dialect Dialect
	sink    event.Sink

	held     []*Delivery // received and not yet confirmed or given back
	aside    []*Delivery // held only so that they do not come straight back
	outbox   []pendingSend
	received int
	finished []*Delivery          // deliveries that succeeded and wait for their batch
	failedAt map[string]time.Time // by broker ID
}

// NewSession opens a session that reports to sink.
func NewSession(dialect Dialect, sink event.Sink, options Options) *Session {
	if options.Mode == "" {
		options.Mode = Transacted
	}
	return &Session{Options: options, dialect: dialect, sink: sink, failedAt: map[string]time.Time{}}
}

func (s *Session) emit(happened event.Declared) { s.sink(event.Of(happened)) }

// Receive waits for one delivery, or returns ErrTimeout.
func (s *Session) Receive(ctx context.Context, options ReceiveOptions) (*Delivery, error) {
	d, err := s.await(ctx, options)
	if err != nil {
		return nil, err
	}
	s.received++
	s.held = append(s.held, d)
	if s.AckTimeout > 0 {
		d.deadline = time.Now().Add(s.AckTimeout)
	}
	received := event.Receive{
		Subject: d.Subject(), MessageID: d.ID, Redelivered: d.Redelivered, Attempt: event.Count(d.Attempt),
	}
	if failed, ok := s.failedAt[d.BrokerID]; ok {
		received.After = new(time.Since(failed))
		delete(s.failedAt, d.BrokerID)
	}
	s.emit(received)
	if s.Mode == Auto && !s.Listener {
		if err := s.confirm(s.held); err != nil {
			return nil, err
		}
	}
	s.reach(AfterReceive, d)
	return d, nil
}

// lateTries bounds how often a wait starts again because its end crossed a delivery.
const lateTries = 3

func (s *Session) await(ctx context.Context, options ReceiveOptions) (*Delivery, error) {
	options.Independent = s.AckTimeout > 0
	// Only where nothing, neither work nor a crash, comes between a confirmation and the next receive.
	options.Prefetch = options.Prefetch && s.Mode == Transacted && s.CrashAt == nil
	patience, tries := options.Timeout, 0
	for end := time.Now().Add(patience); ctx.Err() == nil; {
		options.Timeout = s.untilNextDeadline(end)
		asked := time.Now()
		d, err := s.dialect.Receive(ctx, options)
		if err == nil && options.Accept != nil && !options.Accept(d.Stored) {
			s.aside, end = append(s.aside, d), end.Add(time.Since(asked))
			continue
		}
		if !errors.Is(err, ErrTimeout) {
			return d, err
		}
		if errors.Is(err, ErrLate) && tries < lateTries {
			tries, end = tries+1, time.Now().Add(max(patience, time.Second))
		}
		if err := s.giveBackOverdue(); err != nil {
			return nil, err
		}
		if !time.Now().Before(end) {
			return nil, ErrTimeout
		}
	}
	return nil, ctx.Err()
}

// Worked records that the delivery's business effect took place.
func (s *Session) Worked(d *Delivery, effect event.Effect) {
	s.emit(event.Work{Subject: d.Subject(), Effect: effect})
	s.reach(AfterWork, d)
}

// Held counts the deliveries that are still unconfirmed.
func (s *Session) Held() int { return len(s.held) }

// SetAside keeps a delivery out of the transaction and out of its queue until the session closes.
func (s *Session) SetAside(d *Delivery) {
	s.drop([]*Delivery{d})
	s.aside = append(s.aside, d)
}

// Close ends the session cleanly. Whatever it still holds goes back, counting one attempt.
func (s *Session) Close() error {
	held := len(s.held)
	if held == 0 {
		return s.releaseAside()
	}
	if err := s.giveBack(s.held); err != nil {
		return err
	}
	s.emit(event.Close{Unacknowledged: held})
	return nil
}

func (s *Session) releaseAside() error {
	aside := s.aside
	s.aside = nil
	return s.dialect.Release(aside)
}

// giveBack has the dialect roll the deliveries back, and drops the sends that were to commit with them.
func (s *Session) giveBack(deliveries []*Delivery) error {
	s.outbox = nil
	s.drop(deliveries)
	err := s.releaseAside()
	// The broker's delay starts after this moment, so afterMs never reads short.
	began := time.Now()
	if err == nil {
		err = s.dialect.Rollback(deliveries)
	}
	if err != nil {
		return s.inDoubt("rollback", messagesOf(deliveries), err)
	}
	for _, d := range deliveries {
		s.failedAt[d.BrokerID] = began
	}
	return nil
}

// drop forgets deliveries without touching the slice that lists them, which may be s.held.
func (s *Session) drop(deliveries []*Delivery) {
	if len(deliveries) == len(s.held) {
		s.held = nil
		return
	}
	s.held = slices.DeleteFunc(slices.Clone(s.held), func(d *Delivery) bool { return slices.Contains(deliveries, d) })
}

// failure explains why an operation went unconfirmed. A refusal is a plain no when
// the operation is all or nothing; anything else leaves the messages in doubt.
func (s *Session) failure(operation string, messages []Message, allOrNothing bool, cause error) error {
	if exit.CodeOf(cause) == exit.NoBroker {
		return cause // No connection, so nothing was asked.
	}
	if missing, ok := errors.AsType[MissingQueue](cause); ok && allOrNothing {
		return missing
	}
	if refusal, ok := errors.AsType[remote.Refusal](cause); ok && allOrNothing {
		return fmt.Errorf("The broker refused the %s: %w. Run `lab doctor` to check it.", operation, refusal)
	}
	return s.inDoubt(operation, messages, cause)
}

func (s *Session) inDoubt(operation string, messages []Message, cause error) error {
	for _, m := range messages {
		s.emit(event.InDoubt{Subject: m.Subject(), MessageID: m.ID, Operation: operation})
	}
	return fmt.Errorf("The broker did not confirm the %s (%w), so it may or may not have happened. "+
		"Run `lab evidence` or `browse` before you repeat it.", operation, cause)
}

func messagesOf(deliveries []*Delivery) []Message {
	messages := make([]Message, len(deliveries))
	for i, d := range deliveries {
		messages[i] = d.Message
	}
	return messages
}
