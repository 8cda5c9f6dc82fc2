package drivertest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
)

// Scan reads a whole queue over the second connection.
func (s Fixture) Scan(options messaging.ScanOptions) (messages []messaging.Stored, scanned messaging.Scanned) {
	s.Helper()
	scanned, err := s.Observer.Scan(s.Context(), options, func(m messaging.Stored) error {
		messages = append(messages, m)
		return nil
	})
	must(s.T, err)
	return messages, scanned
}

// transfer returns the outcomes, by business ID.
func (s Fixture) transfer(
	queue string, decide func(id string, m messaging.Stored) messaging.Action,
) (map[string]messaging.Outcome, error) {
	outcomes := map[string]messaging.Outcome{}
	_, err := s.Broker.Transfer(s.Context(), messaging.ScanOptions{Queue: queue, Bodies: true, Whole: true},
		messaging.Transfer{
			Decide: func(m messaging.Stored) (messaging.Action, error) {
				return decide(m.Label(event.BusinessIDKey), m), nil
			},
			Done: func(m messaging.Stored, _ messaging.Action, outcome messaging.Outcome) {
				outcomes[m.Label(event.BusinessIDKey)] = outcome
			},
		})
	return outcomes, err
}

func repainted(m messaging.Stored, to string) messaging.Action {
	return messaging.Action{To: to, Edited: new(m.WithHeader("colour", "red"))}
}

func aScanChangesNothing(s Fixture) {
	s.SetPolicy(Retries(5, 0))
	began := time.Now().Add(-time.Second)
	s.Send("a", "b'c", "d")
	s.rollback(s.Expect("a", 1))
	s.AwaitCounts(s.Queue, messaging.Counts{Visible: 3})
	for _, bodies := range []bool{false, true} {
		messages, scanned := s.Scan(messaging.ScanOptions{Queue: s.Queue, Bodies: bodies, Whole: bodies})
		s.lists(messages, "a", "b'c", "d")
		same(s, "the sum", scanned, messaging.Scanned{Counts: messaging.Counts{Visible: 3}, Seen: 3})
		same(s, "a time of sending", messages[0].Sent.After(began), true)
		same(s, "Opaque", messages[0].Opaque, "")
		same(s, "a body", string(messages[2].Body) == "hello", bodies)
	}
	messages, scanned := s.Scan(messaging.ScanOptions{
		Queue: s.Queue, Bodies: true, Headers: map[string]string{event.BusinessIDKey: "b'c"},
	})
	same(s, "the hinted message", slices.Contains(BusinessIDs(messages), "b'c"), true)
	same(s, "seen with a hint", scanned.Seen, 3)
	s.Commit(s.Expect("a", 2))
	s.Drain("b'c", "d")
}

func aTransferTouchesOnlyWhatWasDecided(s Fixture) {
	s.SetPolicy(Retries(5, 0))
	s.Send("stays", "moved", "edited", "discarded", "last")
	s.rollback(s.Expect("stays", 1))
	s.AwaitCounts(s.Queue, messaging.Counts{Visible: 5})
	outcomes, err := s.transfer(s.Queue, func(id string, m messaging.Stored) messaging.Action {
		return map[string]messaging.Action{
			"moved": {To: s.DLQ}, "edited": repainted(m, s.Expiry), "discarded": {Discard: true},
		}[id]
	})
	must(s.T, err)
	same(s, "outcomes", len(outcomes), 3)
	for queue, want := range map[string][2]string{s.DLQ: {"moved", "green"}, s.Expiry: {"edited", "red"}} {
		messages, _ := s.Scan(messaging.ScanOptions{Queue: queue, Bodies: true})
		s.lists(messages, want[0])
		same(s, "the outcome", outcomes[want[0]], messaging.Outcome{ID: messages[0].ID})
		same(s, "the content", fmt.Sprintf("%v %s", messages[0].Headers, messages[0].Body),
			fmt.Sprintf("map[businessId:%s colour:%s] hello", want[0], want[1]))
	}
	s.Commit(s.Expect("stays", 2))
	s.Drain("last")
}

func aTransferTellsTwinsApart(s Fixture) {
	var waits []func() error
	var even, odd []string
	for i := range 20 { // So many at once share a millisecond too.
		even, odd = append(even, fmt.Sprint("even", i)), append(odd, fmt.Sprint("odd", i))
		for _, id := range []string{even[i], odd[i]} {
			out := s.outgoing(id)
			out.ID = "x' OR 'a'='a"
			waits = append(waits, s.Broker.Send(out))
		}
	}
	for _, wait := range waits {
		must(s.T, wait())
	}
	_, err := s.transfer(s.Queue, func(id string, _ messaging.Stored) messaging.Action {
		if strings.HasPrefix(id, "odd") {
			return messaging.Action{To: s.DLQ}
		}
		return messaging.Action{}
	})
	must(s.T, err)
	s.lists(s.List(s.Queue, messaging.ReadyHeaders).Ready, even...)
	s.lists(s.List(s.DLQ, messaging.ReadyHeaders).Ready, odd...)
}

func aLetterThatDiesAgainKnowsItsQueue(s Fixture) {
	s.SetPolicy(Retries(1, 0))
	s.Send("a")
	for _, edits := range []bool{false, true, true, false} {
		s.rollback(s.Expect("a", 1))
		s.AwaitCounts(s.DLQ, messaging.Counts{Visible: 1})
		_, err := s.transfer(s.DLQ, func(_ string, m messaging.Stored) messaging.Action {
			same(s, "the origin", m.From, s.Queue)
			same(s, "Opaque", m.Opaque, "")
			if edits {
				return repainted(m, m.From)
			}
			return messaging.Action{To: m.From}
		})
		must(s.T, err)
	}
	s.Drain("a")
	s.AwaitCounts(s.DLQ, messaging.Counts{})
}

func aTransferReportsWhatAnotherClientTook(s Fixture) {
	for _, edits := range []bool{false, true} {
		s.Send("taken", "left")
		outcomes, err := s.transfer(s.Queue, func(id string, m messaging.Stored) messaging.Action {
			if id == "taken" {
				rival := s.again()
				rival.Commit(rival.Expect("taken", 1))
				s.AwaitCounts(s.Queue, messaging.Counts{Visible: 1})
			}
			if edits {
				return repainted(m, s.DLQ)
			}
			return messaging.Action{To: s.DLQ}
		})
		must(s.T, err)
		same(s, "the first was taken", errors.Is(outcomes["taken"].Kept, messaging.ErrTaken), true)
		same(s, "why the second was kept", outcomes["left"].Kept, nil)
	}
	s.lists(s.List(s.DLQ, messaging.ReadyHeaders).Ready, "left", "left")
}

func transfersAtOnceShareTheMessages(s Fixture) {
	var ids []string
	for i := range 1200 {
		ids = append(ids, fmt.Sprintf("m%04d", i))
	}
	s.Send(ids...)
	clients := []Fixture{s.again(), s.again(), s.again()}
	claimed, failures := make([]int, len(clients)), make([]error, len(clients))
	var running sync.WaitGroup
	for i, client := range clients {
		running.Go(func() {
			var outcomes map[string]messaging.Outcome
			outcomes, failures[i] = client.transfer(s.Queue, func(_ string, m messaging.Stored) messaging.Action {
				return repainted(m, s.DLQ)
			})
			for _, outcome := range outcomes {
				if outcome.Kept == nil {
					claimed[i]++
				}
			}
		})
	}
	running.Wait()
	must(s.T, errors.Join(failures...))
	same(s, "messages claimed", claimed[0]+claimed[1]+claimed[2], len(ids))
	arrived := BusinessIDs(s.List(s.DLQ, messaging.ReadyHeaders).Ready)
	slices.Sort(arrived)
	same(s, "each arrived once", slices.Equal(arrived, ids), true)
	s.AwaitCounts(s.Queue, messaging.Counts{})
}

// Only where reading hides messages must a transfer not mistake a reader for a taker.
func aTransferWaitsForAReader(s Fixture) {
	if !s.HoldsWhileListing {
		s.Skip("reading holds nothing here")
	}
	s.Send("held", "free")
	reader, released := s.again(), make(chan error, 1)
	outcomes, err := s.transfer(s.Queue, func(id string, _ messaging.Stored) messaging.Action {
		if id == "held" {
			held := reader.Expect("held", 1)
			time.AfterFunc(300*time.Millisecond, func() { released <- reader.Broker.Release([]*messaging.Delivery{held}) })
		}
		return messaging.Action{To: s.DLQ}
	})
	must(s.T, err)
	must(s.T, <-released)
	same(s, "why it was kept", outcomes["held"].Kept, nil)
	s.lists(s.List(s.DLQ, messaging.ReadyHeaders).Ready, "held", "free")
}
