package evidence

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// Holdings are the messages that the broker holds in a namespace's queues.
type Holdings struct {
	Queues map[string]messaging.Counts

	began     time.Time // what was logged later may be missing here
	listings  []*listing
	readyOnly bool            // delayed and held messages could not be seen
	moving    map[string]bool // by scenario: a listing may have missed a message
}

// listing is one queue's messages.
type listing struct {
	queue, scenario string
	target          order.Target
	places          []place // as listed
	byOrder         []int32 // their indexes, sorted by order
	counts          messaging.Counts
	added           int // of a deep queue: the messages that had ever come to it
	at              time.Time
	moving          bool
}

type place struct {
	order, message digest
	label          string // the business ID and the name
}

const labelSeparator = "\x00"

// deepQueue is the depth from which a queue is scanned, and scanned again only once it has changed.
const deepQueue = 2000

// longestReuse bounds the harm of a queue that another lab home makes anew, with the same counts.
const longestReuse = time.Minute

// Survey lists every queue of the namespace. It makes none, and disturbs nothing.
func (l *Logs) Survey(ctx context.Context, connect messaging.Connect) (*Holdings, error) {
	earlier := l.holdings
	if files, err := l.logFiles(); earlier == nil || err != nil || l.anyLogDeleted(files) {
		earlier = &Holdings{} // A queue that was made anew could have the same counts.
	}
	broker, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	defer broker.Close()
	began := time.Now()
	queues, err := order.QueuesIn(ctx, broker, l.Namespace)
	if err != nil {
		return nil, err
	}
	h := &Holdings{Queues: queues, began: began, moving: map[string]bool{}}
	// Reverse order lists the orders queue before the DLQ, so a message that is dead-lettered meanwhile is seen twice
	// rather than never.
	for _, queue := range slices.Backward(slices.Sorted(maps.Keys(queues))) {
		lane, target, _ := order.ParseQueue(queue)
		listed := &listing{queue: queue, scenario: lane.Scenario, target: target}
		if queues[queue].Visible < deepQueue {
			err = listed.list(ctx, broker, messaging.AllHeaders)
		} else {
			listed, err = listed.scan(ctx, broker, earlier)
		}
		if err != nil {
			return nil, err
		}
		h.Queues[queue], h.listings = listed.counts, append(h.listings, listed)
		h.moving[lane.Scenario] = h.moving[lane.Scenario] || listed.moving
	}
	return h, nil
}

// Peek is Survey for a login without the manage permission. It sees only ready messages, and holds them for a moment.
func (l *Logs) Peek(ctx context.Context, connect messaging.Connect) (*Holdings, error) {
	broker, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	defer broker.Close()
	reader, offered := broker.(messaging.Unmanaged)
	if !offered {
		return nil, messaging.ErrCannotManage
	}
	h := &Holdings{Queues: map[string]messaging.Counts{}, began: time.Now(), readyOnly: true}
	found, err := order.Peek(ctx, reader, l.Namespace)
	if err != nil {
		return nil, err
	}
	for _, queue := range slices.Backward(slices.Sorted(maps.Keys(found))) {
		lane, target, _ := order.ParseQueue(queue)
		listed := &listing{queue: queue, scenario: lane.Scenario, target: target, counts: found[queue].Counts}
		for _, m := range found[queue].Ready {
			_ = listed.add(m)
		}
		listed.sort()
		h.Queues[queue], h.listings = listed.counts, append(h.listings, listed)
	}
	return h, nil
}

func (l *listing) add(m messaging.Stored) error {
	id := cmp.Or(m.Headers[order.BusinessID], event.Unknown)
	l.byOrder = append(l.byOrder, int32(len(l.places)))
	l.places = append(l.places,
		place{digestOf(key{l.scenario, id}), digestOf(m.ID), id + labelSeparator + m.Headers[order.Name]})
	return nil
}

// claim gives each message with no businessId header to the order that the logs know it as. A listing has no bodies.
func (l *listing) claim(owners map[digest]digest) {
	nobody, claimed := digestOf(key{l.scenario, event.Unknown}), false
	for i, p := range l.places {
		if p.order != nobody {
			continue
		}
		if owner, known := owners[p.message]; known && owner != nobody {
			l.places[i].order, claimed = owner, true
		}
	}
	if claimed {
		l.sort()
	}
}

func (l *listing) list(ctx context.Context, broker messaging.Broker, depth messaging.Depth) error {
	found, err := broker.List(ctx, l.queue, depth)
	for _, m := range slices.Concat(found.Ready, found.NotReady) {
		_ = l.add(m)
	}
	l.counts, l.moving = found.Counts, l.moving || found.Moving
	l.sort()
	return err
}

func (l *listing) sort() {
	slices.SortFunc(l.byOrder, func(a, b int32) int {
		return cmp.Or(cmp.Compare(l.places[a].order, l.places[b].order), cmp.Compare(a, b))
	})
}

// scan returns the earlier listing if no message has come or gone since.
func (l *listing) scan(ctx context.Context, broker messaging.Broker, earlier *Holdings) (*listing, error) {
	before, err := broker.Stats(ctx, l.queue)
	if err != nil {
		return nil, err
	}
	for _, old := range earlier.listings {
		if old.queue == l.queue && !old.moving && old.added == before.Added && old.counts == before.Counts &&
			time.Since(old.at) < longestReuse {
			return old, nil
		}
	}
	l.places, l.added, l.at = make([]place, 0, before.Total()), before.Added, time.Now()
	scanned, err := broker.Scan(ctx, messaging.ScanOptions{Queue: l.queue}, l.add)
	l.counts = scanned.Counts
	if err == nil && scanned.Scheduled+scanned.Delivering > 0 {
		err = l.list(ctx, broker, messaging.NotReadyHeaders)
	}
	l.sort()
	l.moving = scanned.Moving || l.counts != before.Counts || len(l.places) != before.Total()
	return l, err
}

// placesOf yields the order's messages. Nil holdings have none.
func (h *Holdings) placesOf(o digest) iter.Seq2[*listing, place] {
	return func(yield func(*listing, place) bool) {
		for i := 0; h != nil && i < len(h.listings); i++ {
			l := h.listings[i]
			at, _ := slices.BinarySearchFunc(l.byOrder, o, func(i int32, o digest) int {
				return cmp.Compare(l.places[i].order, o)
			})
			for ; at < len(l.byOrder) && l.places[l.byOrder[at]].order == o; at++ {
				if !yield(l, l.places[l.byOrder[at]]) {
					return
				}
			}
		}
	}
}

// fingerprint changes when the order's messages do, or their queues. It is 0 for none.
func (h *Holdings) fingerprint(o digest) (sum digest) {
	for listed, p := range h.placesOf(o) {
		sum += p.message ^ digestOf(listed.queue)
	}
	return sum
}

// stillOn returns one of the order's messages for each queue that holds any.
// It skips a message that the logs show to have left the broker since the survey began.
func (h *Holdings) stillOn(o digest, fates []*fate) map[order.Target]digest {
	on := map[order.Target]digest{}
	for listed, p := range h.placesOf(o) {
		if !slices.ContainsFunc(fates, func(f *fate) bool {
			return digestOf(f.messageID) == p.message && f.left.After(h.began)
		}) {
			on[listed.target] = p.message
		}
	}
	return on
}

// lettersOf names the error topic's subscribers that hold a letter of the order, and one such letter that nobody has
// replayed. Each has a copy of its own, so a later step of the same message says nothing about it.
func (h *Holdings) lettersOf(o digest, fates []*fate) (subscribers string, unanswered digest) {
	var names []string
	for listed, p := range h.placesOf(o) {
		if listed.target.Subscriber() == "" {
			continue
		}
		names = append(names, listed.target.Subscriber())
		if !slices.ContainsFunc(fates, func(f *fate) bool {
			return digestOf(f.messageID) == p.message && (f.replayed || f.movedBack)
		}) {
			unanswered = p.message
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " and "), unanswered
}

// missed reports whether a message was on the orders queue during the survey, and is not known to have moved on.
func (h *Holdings) missed(f *fate) bool {
	return f.queued.After(h.began) && f.unaccounted() && !f.dead
}
