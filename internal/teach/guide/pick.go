package guide

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"acklab/internal/shop/evidence"
)

const mostRows = 40

// placedOrder is an order with the rank that its row has on the page.
type placedOrder struct {
	evidence.Order
	rank int
}

func keyOf(o evidence.Order) string { return o.Scenario + " " + url.QueryEscape(o.BusinessID) }

func (p placedOrder) keep() string { return fmt.Sprint(p.rank, " ", keyOf(p.Order)) }

// worstThenNewest picks the orders that went wrong, then the newest. Within a rank they stay as sent.
// The kept ones are being read, so they stay at the rank that they had, whatever has become of them.
func (seen snapshot) worstThenNewest(find string, kept []string) (placed []placedOrder, matching int) {
	if seen.unread {
		return nil, 0
	}
	seen.logs.mu.Lock()
	defer seen.logs.mu.Unlock()
	// A clear can take the logs away meanwhile, and the next look starts afresh.
	picked, matching, _ := seen.logs.Pick(evidence.Choice{
		Filter: find, Matches: func(o evidence.Order) bool { return matches(o, find) }, Rank: rank, Most: mostRows,
	})
	for _, o := range picked {
		placed = append(placed, placedOrder{o, rank(o.State, o.Doubled())})
	}
	for _, keep := range kept {
		if stays := seen.logs.kept(keep); stays.State != "" {
			placed = slices.DeleteFunc(placed, func(p placedOrder) bool { return keyOf(p.Order) == keyOf(stays.Order) })
			placed = append(placed, stays)
		}
	}
	slices.SortFunc(placed, func(a, b placedOrder) int {
		return cmp.Or(a.rank-b.rank, seen.logs.CompareAge(a.Order, b.Order))
	})
	return placed, matching
}

// kept is the inverse of keep. The order has no state if it is gone, or if the text is a letter's.
func (l *sharedLogs) kept(keep string) (p placedOrder) {
	var scenario, escaped string
	if _, err := fmt.Sscan(keep, &p.rank, &scenario, &escaped); err != nil {
		return p
	}
	businessID, _ := url.QueryUnescape(escaped)
	p.Order, _ = l.Lookup(scenario, businessID)
	return p
}

// shortestIDPart keeps a word or a number from matching random message IDs.
const shortestIDPart = 6

// matches looks for lower-case text in all that a row's heading and tracks are labelled with.
func matches(o evidence.Order, find string) bool {
	holds := func(text string) bool { return strings.Contains(strings.ToLower(text), find) }
	inMessageID := func(step evidence.OrderStep) bool { return holds(step.MessageID) }
	return holds(o.BusinessID) || strings.EqualFold(o.Name, find) || find == o.Scenario || find == string(o.State) ||
		(find == "doubled" && o.Doubled()) || (find == "dlq" && o.State == evidence.Dead) ||
		(len(find) >= shortestIDPart && slices.ContainsFunc(o.Steps, inMessageID))
}

// faults are the states of an order that has come to harm.
var faults = []evidence.State{evidence.Lost, evidence.Unannounced, evidence.Phantom, evidence.OutOfOrder}

// rank is lower the worse an order has fared.
func rank(state evidence.State, doubled bool) int {
	switch {
	case slices.Contains(faults, state) || doubled:
		return 0
	case state == evidence.Dead || state == evidence.Expired || state == evidence.InDoubt:
		return 1
	default:
		return 2
	}
}

// statesFromBroker are those that the logs alone cannot be sure of, with the other word that Find takes for one.
var statesFromBroker = append([]evidence.State{
	evidence.Pending, evidence.Dead, "dlq", evidence.Expired, evidence.Done, evidence.Reported, evidence.InDoubt,
}, faults...)

// cannotTell reports whether the orders in a state can be neither counted nor found.
func (seen snapshot) cannotTell(state evidence.State) bool {
	return seen.unread || (seen.holdings == nil && slices.Contains(statesFromBroker, state)) ||
		(seen.Damaged > 0 && state == evidence.Lost)
}
