package guide

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/evidence"
	"acklab/internal/order"
)

const mostLanes = 40

// picture is the live view of one namespace.
type picture struct {
	Namespace  string
	Namespaces []string
	Trouble    string
	Flow       flow
	Totals     []total
	Lanes      []lane
	Matching   int // orders that could have had a lane
}

// flow holds the diagram's counts. Those of the broker are "?" when it cannot be asked.
type flow struct {
	Waiting, InHand, Retrying, Dead string
	Done, Replayed                  int
}

type total struct {
	Name  string
	Count int
}

// draw looks at the named namespace, or the one used last. find narrows the lanes to an ID, a name or a state.
func (w *watcher) draw(ctx context.Context, name, find string) picture {
	p := picture{Namespaces: w.recent()}
	namespace, err := order.NewNamespace(w.Prefix, cmp.Or(name, append(p.Namespaces, "default")[0]))
	if err != nil {
		p.Trouble = "That is not a namespace. Choose one from the list."
		return p
	}
	seen := w.look(ctx, namespace)
	totals := evidence.Total(seen.Orders)
	p.Namespace, p.Trouble, p.Flow = namespace.Name(), seen.trouble, flowOf(seen, totals)
	p.Totals = []total{{"sent", totals.Sent}, {"lost", totals.In[evidence.Lost]}, {"doubled", totals.Doubled}}
	for _, state := range []evidence.State{evidence.Expired, evidence.Reported, evidence.Unknown} {
		if totals.In[state] > 0 {
			p.Totals = append(p.Totals, total{string(state), totals.In[state]})
		}
	}
	find = strings.TrimSpace(find)
	orders := slices.DeleteFunc(slices.Clone(seen.Orders), func(o evidence.Order) bool {
		return !strings.Contains(o.BusinessID, find) && o.Name != find && string(o.State) != find && (find != "doubled" || !o.Doubled())
	})
	if p.Matching = len(orders); len(orders) > mostLanes {
		slices.SortStableFunc(orders, moreTelling)
	}
	for _, o := range orders[:min(len(orders), mostLanes)] {
		p.Lanes = append(p.Lanes, laneOf(o))
	}
	return p
}

// moreTelling puts first the orders that went wrong, then those that moved last.
func moreTelling(a, b evidence.Order) int {
	rank := func(o evidence.Order) int {
		return slices.Index([]bool{o.State == evidence.Lost || o.Doubled(), o.State == evidence.Dead, o.Deliveries > 1, len(o.Steps) > 0, true}, true)
	}
	if order := rank(a) - rank(b); order != 0 || len(a.Steps) == 0 || len(b.Steps) == 0 {
		return order
	}
	return b.Steps[len(b.Steps)-1].Time.Compare(a.Steps[len(a.Steps)-1].Time)
}

func flowOf(seen sight, totals evidence.Totals) flow {
	f := flow{Waiting: "?", InHand: "?", Retrying: "?", Dead: "?", Done: totals.In[evidence.Done]}
	for _, o := range seen.Orders {
		if slices.ContainsFunc(o.Steps, func(step evidence.Step) bool { return step.Name == "REPLAY" }) {
			f.Replayed++
		}
	}
	if seen.holdings == nil {
		return f
	}
	var waiting, inHand, retrying, dead int
	for queue, counts := range seen.holdings.Queues {
		switch _, target, _ := order.ParseQueue(queue); target {
		case order.Orders:
			waiting, inHand, retrying = waiting+counts.Visible, inHand+counts.Delivering, retrying+counts.Scheduled
		case order.DLQ:
			dead += counts.Total()
		}
	}
	f.Waiting, f.InHand, f.Retrying, f.Dead = strconv.Itoa(waiting), strconv.Itoa(inHand), strconv.Itoa(retrying), strconv.Itoa(dead)
	return f
}
