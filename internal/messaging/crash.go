package messaging

import "acklab/internal/event"

// Step is a place between two actions of a session, where a process can die.
type Step string

// The steps.
const (
	AfterReceive  Step = "after-receive"
	AfterWork     Step = "after-work"
	AfterSend     Step = "after-send" // a transaction's sends are issued, its deliveries unconfirmed
	AfterConfirm  Step = "after-confirm"
	OnFailure     Step = "on-failure" // the work failed, and the broker has not been told
	AfterRollback Step = "after-rollback"
)

// Point is one arrival at a step.
type Point struct {
	Step     Step
	Delivery *Delivery
	Received int // deliveries so far in this session
}

// CrashPlan says whether to die at a point.
type CrashPlan func(Point) bool

func (s *Session) reach(step Step, d *Delivery) {
	if s.CrashAt == nil || !s.CrashAt(Point{step, d, s.received}) {
		return
	}
	if s.Mode == Transacted && step != AfterConfirm && step != AfterRollback {
		s.emit(event.CrashBeforeCommit{Subject: d.Subject(), Point: string(step)})
	} else {
		s.emit(event.Crash{Subject: d.Subject(), Point: string(step)})
	}
	s.Die()
}
