//go:build full

package e2e

import (
	"testing"

	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func TestLettersThatAKilledEditLeftAsideAreNotClearedUnasked(t *testing.T) {
	t.Parallel()
	l := onShared(t, "artemis")
	lane := l.lane(order.Retry)
	audit, err := order.NewSubscriber("audit")
	must(t, err)
	l.ok("s06 subscribe audit")
	l.plant(audit, poison("aside"))
	replay := "queue replay " + lane.Queue(audit) + " --all --set-header a=b --to " + lane.Queue(order.Orders)
	l.killedAt(answerTo(isRemoval), replay)
	l.awaitVisible(lane.Queue(audit), 0)
	l.run("s06 unsubscribe audit").refuses(exit.Failure, "unfinished", "--force")
	l.run("clear").refuses(exit.Failure, "unfinished", "--force")
	l.ok(replay)
	l.holds(lane.Queue(order.Orders), 1)
}

func TestClearSaysWhatStaysOnTheOtherEngine(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "artemis")
	builtin := l.start("broker start --engine builtin --port 0").await("BROKER_READY")
	l.ok("s05 produce --count 2")
	l.ok("s05 produce --namespace incident")
	l.ok("broker stop")
	builtin.finish()
	l.start("broker start --engine artemis").await("BROKER_READY")
	l.run("clear").refuses(exit.Failure, "2 order(s) on the builtin engine", "--force")
	l.ok("clear --force", "CLEARED").says("2 order(s) of default stay on the builtin engine")
	l.ok("station incident --reset").says("1 order(s) of incident stay", "--engine builtin")
	l.ok("broker stop")
}
