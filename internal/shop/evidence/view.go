package evidence

import (
	"maps"
	"slices"
	"time"
)

// basis is what bears on the verdicts of all orders.
type basis struct {
	asked                   bool // the broker could be
	outages, damaged, saved int
	audited                 int64
}

// Update is Read for a view that asks again and again. It looks only at the watched orders.
func (l *Logs) Update(holdings *Holdings) (report Report, err error) {
	if report.Damaged, err = l.Read(holdings); err != nil {
		return Report{}, err
	}
	defer l.closeFiles()
	now := basis{holdings != nil, len(l.outages), l.damaged, min(1, len(l.saved)), l.audited.At.UnixMicro()}
	if now != l.judged {
		for n := range l.entries {
			l.reopen(int32(n))
		}
		l.judged = now
	}
	for _, n := range l.watched {
		e := &l.entries[n]
		if places := holdings.fingerprint(e.order); !e.settled || e.places != places {
			o, err := l.judgeEntry(n)
			if err != nil {
				return Report{}, err
			}
			l.totals.add(e.memo, -1)
			e.memo = memoOf(o)
			e.places, e.settled = places, l.isSettled(o, places != 0)
			l.totals.add(e.memo, 1)
		}
	}
	l.watched = slices.DeleteFunc(l.watched, func(n int32) bool {
		e := &l.entries[n]
		e.watched = !e.settled || e.places != 0
		return !e.watched
	})
	report.Totals, report.In = l.totals, map[State]int{}
	maps.Copy(report.In, l.totals.In)
	return report, nil
}

// isSettled leaves open a verdict that the mere passing of time, or news of another order, could change.
func (l *Logs) isSettled(o Order, held bool) bool {
	asked := l.refreshed
	if l.holdings != nil {
		asked = l.holdings.began
	}
	for _, step := range o.Steps {
		if asked.Sub(step.Time) < workLag+time.Second || (step.run.isRunning() && o.State != Done) {
			return false
		}
	}
	return !o.provisional && (held || l.holdings == nil || o.State == Done || o.State == Reported || o.State == Lost)
}

// Choice says which of the updated orders a view shows.
type Choice struct {
	Filter  string // names Matches, whose answers are kept for as long as this stays the same; "" for all
	Matches func(Order) bool
	Rank    func(state State, doubled bool) int // the lower come first, and within a rank the newest
	Most    int
}

// Pick returns the chosen orders, those of one rank as they were sent. matching counts all that it could have chosen.
func (l *Logs) Pick(c Choice) (picked []Order, matching int, err error) {
	defer l.closeFiles()
	if c.Filter != l.filter {
		for n := range l.entries {
			l.entries[n].tested = false
		}
		l.filter = c.Filter
	}
	byRank := map[int][]int32{} // the newest of each, newest first
	for n := int32(len(l.entries)) - 1; n >= 0; n-- {
		e := &l.entries[n]
		if e.state > 0 && c.Filter != "" && !e.tested {
			o, err := l.judgeEntry(n)
			if err != nil {
				return nil, 0, err
			}
			e.tested, e.found = true, c.Matches(o)
		}
		if e.state == 0 || (c.Filter != "" && !e.found) {
			continue
		}
		matching++
		rank := c.Rank(states[e.state], e.doubled)
		if newest := byRank[rank]; len(newest) < c.Most || l.compareAge(n, newest[len(newest)-1]) > 0 {
			at, _ := slices.BinarySearchFunc(newest, n, func(a, b int32) int { return l.compareAge(b, a) })
			byRank[rank] = slices.Insert(newest, at, n)[:min(len(newest)+1, c.Most)]
		}
	}
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		for _, n := range slices.Backward(byRank[rank][:min(len(byRank[rank]), c.Most-len(picked))]) {
			o, err := l.judgeEntry(n)
			if err != nil {
				return nil, 0, err
			}
			picked = append(picked, o)
		}
	}
	return picked, matching, nil
}
