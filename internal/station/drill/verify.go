package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/order"
)

// held counts an order's messages on the broker.
type held struct {
	waiting int // on the orders queue
	dead    int // on any other
}

var errChanging = errors.New(
	"The drill's queues are changing, so there is no verdict. Let every worker and replay end, and run this again.")

// CheckQueues makes sure that this broker has the drill's queues; an empty answer from another would prove nothing.
func CheckQueues(ctx context.Context, admin messaging.Admin, namespace order.Namespace) error {
	lane := Lane(namespace)
	queues, err := order.QueuesIn(ctx, admin, namespace)
	if reader, refused := order.WithoutManage(admin, err); refused {
		return reader.Probe(ctx, lane.Queue(order.Orders))
	}
	lacks := func(target order.Target) bool {
		_, there := queues[lane.Queue(target)]
		return !there
	}
	if err == nil && slices.ContainsFunc(order.Targets(), lacks) {
		return fmt.Errorf("This broker lacks the queues of the drill in %s. Check --broker and LAB_BROKER. %s",
			namespace.Name(), startAgain(namespace))
	}
	return err
}

// Verify judges the drill by what the broker holds, what the ledger says, and what was saved. It changes nothing.
func (d Drill) Verify(
	ctx context.Context, admin messaging.Admin, h home.Home, namespace order.Namespace,
) (Verdict, error) {
	if err := CheckQueues(ctx, admin, namespace); err != nil {
		return Verdict{}, err
	}
	before, err := survey(ctx, admin, Lane(namespace))
	if err != nil {
		return Verdict{}, err
	}
	entries, err := ledger.Read(h, namespace)
	if err != nil {
		return Verdict{}, err
	}
	// A message that moves between two queues could be missed by one look.
	if after, err := survey(ctx, admin, Lane(namespace)); err != nil || !maps.Equal(before, after) {
		return Verdict{}, cmp.Or(err, errChanging)
	}
	effects := ledger.ByBusinessID(entries)
	if slices.ContainsFunc(d.Letters, func(l letter) bool {
		return l.Cause == alreadyDone && effects[l.BusinessID] == 0
	}) {
		return Verdict{}, fmt.Errorf("The ledger has lost rows since the drill began, so there is no verdict. %s",
			startAgain(namespace))
	}
	noCopy, err := thrownAwayUnsaved(h, namespace)
	if err != nil {
		return Verdict{}, err
	}
	return judge(d.Letters, before, entries, noCopy), nil
}

func survey(ctx context.Context, admin messaging.Admin, lane order.Lane) (map[string]held, error) {
	found := map[string]held{}
	for _, target := range order.Targets() {
		listing, err := admin.List(ctx, lane.Queue(target), messaging.AllHeaders)
		if errors.Is(err, messaging.ErrCannotManage) { // The drill has no delays, so this misses only what a worker holds.
			listing, err = admin.List(ctx, lane.Queue(target), messaging.ReadyHeaders)
		}
		if err != nil || listing.Moving {
			return nil, cmp.Or(err, errChanging)
		}
		for _, m := range slices.Concat(listing.Ready, listing.NotReady) {
			id := cmp.Or(m.Headers[order.BusinessID], event.Unknown)
			counts := found[id]
			if target == order.Orders {
				counts.waiting++
			} else {
				counts.dead++
			}
			found[id] = counts
		}
	}
	return found, nil
}
