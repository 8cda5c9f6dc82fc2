package messaging

import (
	"context"
	"time"

	"acklab/internal/event"
)

// Spend lets time pass, as slow work does. Acknowledgement deadlines fall due meanwhile.
func (s *Session) Spend(ctx context.Context, duration time.Duration) error {
	for end := time.Now().Add(duration); time.Now().Before(end); {
		select {
		case <-time.After(s.untilNextDeadline(end)):
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := s.giveBackOverdue(); err != nil {
			return err
		}
	}
	return nil
}

// untilNextDeadline is how long the session may block, up to end. The oldest delivery is due first.
func (s *Session) untilNextDeadline(end time.Time) time.Duration {
	if s.AckTimeout > 0 && len(s.held) > 0 {
		return min(time.Until(end), time.Until(s.held[0].deadline))
	}
	return time.Until(end)
}

func (s *Session) giveBackOverdue() error {
	for s.AckTimeout > 0 && len(s.held) > 0 && !time.Now().Before(s.held[0].deadline) {
		d := s.held[0]
		d.timedOut = true
		if err := s.giveBack([]*Delivery{d}); err != nil {
			return err
		}
		s.emit(event.AckTimeout{Subject: d.Subject(), Timeout: s.AckTimeout})
	}
	return nil
}
