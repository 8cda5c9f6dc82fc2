package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/platform/exit"
)

func TestARefusedSendIsNotReported(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.through(func(f *frame.Frame) verdict {
			if isOrderSend(f) {
				return refuse
			}
			return pass
		}).run("s05 produce --count 3").refuses(exit.Failure, "the disk is full")
	})
}

func TestAReceiptThatNeverComesLeavesDoubt(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.through(atReceiptFor(isOrderSend, stall)).with("LAB_PATIENCE=3s").
			run("s05 produce --id limbo").is(exit.Failure, "IN_DOUBT businessId=limbo operation=send").says("no answer")
	})
}

func TestALinkThatDiesDuringCommitLeavesDoubt(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.ok("s05 produce")
		l.through(atReceiptFor(func(f *frame.Frame) bool { return f.Command == frame.ACK }, cut)).
			run("s05 consume").is(exit.Failure, "RECEIVE", "WORK", "IN_DOUBT operation=commit")
		l.through(atReceiptFor(func(f *frame.Frame) bool { return f.Command == frame.COMMIT }, cut)).
			run("s05 produce --transacted").is(exit.Failure, "UNCOMMITTED", "IN_DOUBT operation=send")
	})
}

func TestADeliveryThatCrossesTheTimeoutIsWaitedFor(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.run("s05 consume --timeout 1").is(exit.Timeout, "TIMEOUT")
		givingUp, noteGivingUp := context.WithCancel(l.ctx())
		defer noteGivingUp()
		worker := l.through(func(f *frame.Frame) verdict {
			if f.Command == frame.UNSUBSCRIBE {
				noteGivingUp()
				return linger
			}
			return pass
		}).start("s05 consume --timeout 1")
		<-givingUp.Done()
		l.ok("s05 produce --id slow")
		worker.finish().is(exit.OK, "RECEIVE businessId=slow JMSRedelivered=false attempt=1", "WORK", "COMMIT")
	})
}

func TestTheAckHeaderIsUsedAsGiven(t *testing.T) {
	eachEngine(t, func(l lab) {
		const disguise = `ID:host\1:2:`
		l.ok("s05 produce")
		l.through(func(f *frame.Frame) verdict {
			if ack, ok := f.Header.Contains(frame.Ack); ok && f.Command == frame.MESSAGE {
				f.Header.Set(frame.Ack, disguise+ack)
			}
			if f.Command == frame.ACK {
				id, disguised := strings.CutPrefix(f.Header.Get(frame.Id), disguise)
				if !disguised {
					return cut
				}
				f.Header.Set(frame.Id, id)
			}
			return pass
		}).ok("s05 consume", "RECEIVE", "WORK", "COMMIT")
		l.ok("s05 browse", emptyQueue)
	})
}

func TestAnUnknownBrokerIsRefusedByName(t *testing.T) {
	eachEngine(t, func(l lab) {
		l.through(func(f *frame.Frame) verdict {
			if f.Command == frame.CONNECTED {
				f.Header.Set(frame.Server, "RabbitMQ/4.0")
			}
			return pass
		}).run("s05 produce").refuses(exit.Failure, "RabbitMQ/4.0")
	})
}
