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
