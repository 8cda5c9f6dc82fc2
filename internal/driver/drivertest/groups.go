package drivertest

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
)

// sendGrouped sends messages whose group is the first letter of their business ID.
func (s Fixture) sendGrouped(ids ...string) {
	s.Helper()
	for _, id := range ids {
		out := s.outgoing(id)
		out.Headers[messaging.GroupHeader] = id[:1]
		s.put(out)
	}
}

func aGroupWaitsForItsHolder(s Fixture) {
	s.SetPolicy(Retries(3, 0))
	s.sendGrouped("a1", "b1", "a2", "c1")
	other, third := s.again(), s.again()
	held := s.Expect("a1", 1)
	other.Commit(other.Expect("b1", 1))
	other.expectNothing(messaging.ReceiveOptions{Queue: s.Queue}) // Not even c1, which is behind a2.
	s.rollback(held)
	held = other.Expect("a1", 2)
	third.expectNothing(messaging.ReceiveOptions{Queue: s.Queue})
	other.Commit(held)
	third.Drain("a2", "c1")
}

func aDelayedMessageDoesNotHoldItsGroupBack(s Fixture) {
	s.SetPolicy(Retries(3, Never))
	s.sendGrouped("a1", "a2")
	s.rollback(s.Expect("a1", 1))
	s.Commit(s.Expect("a2", 1))
}

func deadLettersOfOneGroupCanBeHeldTogether(s Fixture) {
	s.SetPolicy(Retries(1, 0))
	s.sendGrouped("a1", "a2")
	s.rollback(s.Expect("a1", 1))
	s.rollback(s.Expect("a2", 1))
	s.AwaitCounts(s.DLQ, messaging.Counts{Visible: 2})
	for _, listed := range s.List(s.DLQ, messaging.ReadyHeaders).Ready {
		same(s, "the listed group", listed.Headers[messaging.GroupHeader], "a")
	}
	letters := messaging.ReceiveOptions{Queue: s.DLQ}
	s.Commit(s.expectFrom(letters, "a1", 1), s.expectFrom(letters, "a2", 1))
}

// groupsKeepTheirOrderAmongWorkers fails some deliveries too, with no delay.
func groupsKeepTheirOrderAmongWorkers(s Fixture) {
	const workers, groups, length = 4, 10, 12
	s.SetPolicy(Retries(3, 0))
	var ids []string
	for i := range groups * length {
		ids = append(ids, fmt.Sprintf("%c%02d", 'a'+i/length, i%length))
	}
	s.sendGrouped(ids...)
	var mu sync.Mutex
	var done []string
	holders := map[string]string{}
	note := func(change func()) (finished bool) {
		mu.Lock()
		defer mu.Unlock()
		change()
		return len(done) >= len(ids)
	}
	var running sync.WaitGroup
	for range workers {
		broker := s.connect()
		running.Go(func() {
			for end := time.Now().Add(due); !note(func() {}) && !s.Failed() && time.Now().Before(end); {
				d, err := broker.Receive(s.Context(), messaging.ReceiveOptions{Queue: s.Queue, Timeout: 5 * time.Millisecond})
				if errors.Is(err, messaging.ErrTimeout) {
					continue
				} else if err != nil {
					s.Error(err)
					return
				}
				id, settle := d.Label(event.BusinessIDKey), broker.Commit
				fails := d.Attempt == 1 && id[2] == '5'
				note(func() {
					same(s, "held while "+id+" was delivered", holders[id[:1]], "")
					holders[id[:1]] = id
				})
				time.Sleep(time.Millisecond) // the work
				note(func() {
					delete(holders, id[:1])
					if fails {
						settle = broker.Rollback
					} else {
						done = append(done, id)
					}
				})
				same(s, "settling "+id, settle([]*messaging.Delivery{d}), nil)
			}
		})
	}
	running.Wait()
	slices.SortStableFunc(done, func(x, y string) int { return int(x[0]) - int(y[0]) })
	if !slices.Equal(done, ids) {
		s.Fatalf("each group was worked in this order: %v", done)
	}
}
