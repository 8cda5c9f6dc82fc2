package guide

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// picture is the live view of one namespace.
type picture struct {
	Namespace  string
	Namespaces []string
	Unused     string // the chosen namespace, if it is none of those
	Trouble    string
	Stale      bool
	Find       string
	CannotFind bool // which orders match is not known
	Flow       flow
	Totals     []total
	Rows       []row
	Matching   int    // orders that could have had a row
	Panel      *panel // nil while it is closed
}

// flow holds the diagram's counts. Each is "?" when its source cannot be asked.
type flow struct {
	Waiting, InHand, Retrying, Dead, Done, Replayed string
}

type total struct {
	Name, Count string
	Tone        string // its colour
}

// draw looks at the named namespace, or the one used last.
func (w *watcher) draw(ctx context.Context, r reading) picture {
	recent := w.recent()
	p := picture{Namespaces: slices.Sorted(slices.Values(recent)), Find: r.find}
	if !slices.Contains(recent, r.namespace) {
		p.Unused = r.namespace
	}
	namespace, err := order.NewNamespace(w.Prefix, cmp.Or(r.namespace, append(recent, "default")[0]))
	if err != nil {
		p.Trouble = "That is not a namespace. Choose one from the list."
		return p
	}
	seen, overdue := w.latest(namespace, r)
	switch age := time.Since(seen.at); {
	case seen.at.IsZero():
		p.Trouble = "No picture yet: the broker does not answer, or has many orders to list."
		return p
	case overdue && seen.holdings != nil:
		p.Stale, p.Trouble = true, "This picture is old: the broker does not answer, or has many orders to list."
	case overdue:
		p.Stale, p.Trouble = true, seen.trouble
	case age > 2*staleAfter:
		p.Trouble = cmp.Or(seen.trouble,
			fmt.Sprintf("With %d orders, this picture is redrawn only every few seconds.", seen.Orders))
	default:
		p.Trouble = seen.trouble
	}
	p.Namespace, p.Flow, p.Totals = namespace.Name(), flowOf(seen), totalsOf(seen)
	if r.letters {
		p.Panel = panelOf(ctx, r, seen, overdue)
	}
	find := strings.ToLower(p.Find)
	p.CannotFind = seen.cannotTell(evidence.State(find))
	var orders []placedOrder
	orders, p.Matching = seen.worstThenNewest(find, r.kept)
	for _, o := range orders {
		p.Rows = append(p.Rows, rowOf(o))
	}
	return p
}

func countIf(known bool, count int) string {
	if !known {
		return "?"
	}
	return strconv.Itoa(count)
}

func totalsOf(seen snapshot) (list []total) {
	add := func(name string, known bool, count int) {
		t := total{Name: name, Count: countIf(known, count)}
		if known && count > 0 {
			t.Tone = name
		}
		list = append(list, t)
	}
	add("sent", !seen.unread, seen.Sent)
	add("lost", !seen.cannotTell(evidence.Lost), seen.In[evidence.Lost])
	add("doubled", !seen.unread, seen.Doubled)
	for _, state := range []evidence.State{
		evidence.Unannounced, evidence.Phantom, evidence.OutOfOrder, evidence.InDoubt, evidence.Expired, evidence.Reported,
		evidence.Unknown,
	} {
		if seen.In[state] > 0 {
			add(string(state), true, seen.In[state])
		}
	}
	if letters := lettersWithSubscribers(seen); letters > 0 {
		list = append(list, total{"with subscribers", strconv.Itoa(letters), string(evidence.Dead)})
	}
	return list
}

// lettersWithSubscribers counts the dead letters that went to an error topic, and so are in no DLQ.
func lettersWithSubscribers(seen snapshot) (letters int) {
	if seen.holdings == nil {
		return 0
	}
	for queue, counts := range seen.holdings.Queues {
		if _, target, _ := order.ParseQueue(queue); target.Subscriber() != "" {
			letters += counts.Total()
		}
	}
	return letters
}

func flowOf(seen snapshot) flow {
	f := flow{
		Waiting: "?", InHand: "?", Retrying: "?", Dead: "?",
		Done:     countIf(!seen.cannotTell(evidence.Done), seen.In[evidence.Done]),
		Replayed: countIf(!seen.unread, seen.Replays),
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
	f.Waiting, f.InHand, f.Retrying, f.Dead = strconv.Itoa(waiting), strconv.Itoa(inHand), strconv.Itoa(retrying),
		strconv.Itoa(dead)
	return f
}
