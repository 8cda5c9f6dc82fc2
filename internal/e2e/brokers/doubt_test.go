package brokers_test

import (
	"context"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestARefusedSendIsNotReported(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Through(func(f *frame.Frame) e2e.Verdict {
			if e2e.IsOrderSend(f) {
				return e2e.Refuse
			}
			return e2e.Pass
		}).Exec("s05 produce --count 3").Refuses(exit.Failure, "the disk is full")
	})
}

func TestAReceiptThatNeverComesLeavesDoubt(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Through(e2e.AtReceiptFor(e2e.IsOrderSend, e2e.Stall)).With("LAB_PATIENCE=3s").
			Exec("s05 produce --id limbo").Is(exit.Failure, "IN_DOUBT businessId=limbo operation=send").Says("no answer")
	})
}

func TestALinkThatDiesDuringCommitLeavesDoubt(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("s05 produce")
		l.Through(e2e.AtReceiptFor(func(f *frame.Frame) bool { return f.Command == frame.ACK }, e2e.Cut)).
			Exec("s05 consume").Is(exit.Failure, "RECEIVE", "WORK", "IN_DOUBT operation=commit")
		l.Through(e2e.AtReceiptFor(func(f *frame.Frame) bool { return f.Command == frame.COMMIT }, e2e.Cut)).
			Exec("s05 produce --transacted").Is(exit.Failure, "UNCOMMITTED", "IN_DOUBT operation=send")
	})
}

func TestADeliveryThatCrossesTheTimeoutIsWaitedFor(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Exec("s05 consume --timeout 1").Is(exit.Timeout, "TIMEOUT")
		givingUp, noteGivingUp := context.WithCancel(l.Ctx())
		defer noteGivingUp()
		worker := l.Through(func(f *frame.Frame) e2e.Verdict {
			if f.Command == frame.UNSUBSCRIBE {
				noteGivingUp()
				return e2e.Linger
			}
			return e2e.Pass
		}).Start("s05 consume --timeout 1")
		<-givingUp.Done()
		l.OK("s05 produce --id slow")
		worker.Finish().Is(exit.OK, "RECEIVE businessId=slow JMSRedelivered=false attempt=1", "WORK", "COMMIT")
	})
}

func TestTheAckHeaderIsUsedAsGiven(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		const disguise = `ID:host\1:2:`
		l.OK("s05 produce")
		l.Through(func(f *frame.Frame) e2e.Verdict {
			if ack, ok := f.Header.Contains(frame.Ack); ok && f.Command == frame.MESSAGE {
				f.Header.Set(frame.Ack, disguise+ack)
			}
			if f.Command == frame.ACK {
				id, disguised := strings.CutPrefix(f.Header.Get(frame.Id), disguise)
				if !disguised {
					return e2e.Cut
				}
				f.Header.Set(frame.Id, id)
			}
			return e2e.Pass
		}).OK("s05 consume", "RECEIVE", "WORK", "COMMIT")
		l.OK("s05 browse", e2e.EmptyQueue)
	})
}

func TestAnUnknownBrokerIsRefusedByName(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.Through(func(f *frame.Frame) e2e.Verdict {
			if f.Command == frame.CONNECTED {
				f.Header.Set(frame.Server, "RabbitMQ/4.0")
			}
			return e2e.Pass
		}).Exec("s05 produce").Refuses(exit.Failure, "RabbitMQ/4.0")
	})
}
