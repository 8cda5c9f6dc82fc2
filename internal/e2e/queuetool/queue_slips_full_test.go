//go:build full

package queuetool_test

import (
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

func TestLettersThatAKilledEditLeftAsideAreNotClearedUnasked(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "artemis")
	lane := l.Lane(order.Retry)
	audit, err := order.NewSubscriber("audit")
	e2e.Must(t, err)
	l.OK("s06 subscribe audit")
	l.Plant(audit, e2e.Poison("aside"))
	replay := "queue replay " + lane.Queue(audit) + " --all --set-header a=b --to " + lane.Queue(order.Orders)
	killedAt(l, answerTo(isRemoval), replay)
	awaitVisible(l, lane.Queue(audit), 0)
	l.Exec("s06 unsubscribe audit").Refuses(exit.Failure, "unfinished", "--force")
	l.Exec("clear").Refuses(exit.Failure, "unfinished", "--force")
	l.OK(replay)
	holds(l, lane.Queue(order.Orders), 1)
}

func TestClearSaysWhatStaysOnTheOtherEngine(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "artemis")
	builtin := l.Start("broker start --engine builtin --port 0").Await("BROKER_READY")
	l.OK("s05 produce --count 2")
	l.OK("s05 produce --namespace incident")
	l.OK("broker stop")
	builtin.Finish()
	l.Start("broker start --engine artemis").Await("BROKER_READY")
	l.Exec("clear").Refuses(exit.Failure, "2 order(s) on the builtin engine", "--force")
	l.OK("clear --force", "CLEARED").Says("2 order(s) of default stay on the builtin engine")
	l.OK("station incident --reset").Says("1 order(s) of incident stay", "--engine builtin")
	l.OK("broker stop")
}
