package evidence

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// logLongAgo writes a finished command, too old for its orders to count as recent.
func logLongAgo(t *testing.T, h home.Home, command string, steps ...event.Declared) {
	recorder := Record(h, order.Lane{Namespace: "n", Scenario: order.Retry}, command, true, t.Errorf)
	defer recorder.Close()
	for _, step := range steps {
		e := event.Of(step)
		e.Time = e.Time.Add(-time.Hour)
		recorder.Add(e)
	}
}

func holding(on map[string]order.Target) *Holdings {
	h := &Holdings{began: time.Now()}
	for _, target := range order.Targets() {
		listed := &listing{queue: string(target), scenario: order.Retry, target: target}
		for id, place := range on {
			if place == target {
				_ = listed.add(messaging.Stored{
					Message: messaging.Message{ID: "m" + id, Content: order.New(id, 1, order.Standard)},
				})
			}
		}
		listed.sort()
		h.listings = append(h.listings, listed)
	}
	return h
}

func TestAViewThatIsUpdatedAgreesWithOneReadAfresh(t *testing.T) {
	for seed := range uint64(10) {
		random, on := rand.New(rand.NewPCG(seed, 0)), map[string]order.Target{}
		view := Logs{Home: home.Home(t.TempDir()), Namespace: "n"}
		for round := range 80 {
			id := fmt.Sprint(random.IntN(8))
			subject := event.Subject{BusinessID: id}
			receive := event.Receive{Subject: subject, MessageID: "m" + id}
			switch random.IntN(12) {
			case 0, 1, 2:
				logLongAgo(t, view.Home, Produce, event.Send{Subject: subject, MessageID: "m" + id})
				on[id] = order.Orders
			case 3, 4:
				logLongAgo(t, view.Home, Consume, receive, event.Work{Subject: subject}, event.Commit{Subject: subject})
				delete(on, id)
			case 5:
				logLongAgo(t, view.Home, Consume, receive, event.Commit{Subject: subject})
				delete(on, id)
			case 6, 7:
				on[id] = order.Targets()[random.IntN(4)]
			case 8, 9:
				delete(on, id)
			case 10:
				if round%4 == 0 {
					_ = os.RemoveAll(view.Home.NamespaceDir("n"))
				}
			}
			holdings := holding(on)
			if random.IntN(10) == 0 {
				holdings = nil
			}
			updated, err := view.Update(holdings)
			fresh, freshErr := (&Logs{Home: view.Home, Namespace: "n"}).Update(holdings)
			if err != nil || freshErr != nil || !reflect.DeepEqual(updated, fresh) {
				t.Fatalf("seed %d, round %d: updated %v (%v), afresh %v (%v)", seed, round, updated, err, fresh, freshErr)
			}
			pickAgreesWithEach(t, &view)
		}
	}
}

// pickAgreesWithEach wants the three newest orders, with the done ones taken last.
func pickAgreesWithEach(t *testing.T, view *Logs) {
	const most = 3
	rank := func(state State, _ bool) int { return map[State]int{Done: 1}[state] }
	var byRank [2][]string
	var want, got []string
	eachErr := view.Each(func(o Order) error {
		byRank[rank(o.State, false)] = append(byRank[rank(o.State, false)], o.BusinessID)
		return nil
	})
	for _, ids := range byRank {
		want = append(want, ids[max(0, len(ids)-(most-len(want))):]...)
	}
	picked, matching, err := view.Pick(Choice{Rank: rank, Most: most})
	for _, o := range picked {
		got = append(got, o.BusinessID)
	}
	if err != nil || eachErr != nil || !slices.Equal(got, want) || matching != len(byRank[0])+len(byRank[1]) {
		t.Fatalf("picked %v of %d (%v), want %v of %v (%v)", got, matching, err, want, byRank, eachErr)
	}
}

func TestAnUpdateReadsNoSettledOrderAgain(t *testing.T) {
	view := Logs{Home: home.Home(t.TempDir()), Namespace: "n"}
	logLongAgo(t, view.Home, Consume, event.Work{Subject: event.Subject{BusinessID: "old"}})
	if _, err := view.Update(holding(nil)); err != nil {
		t.Fatal(err)
	}
	for _, r := range view.runs {
		if err := os.Truncate(r.path, 0); err != nil {
			t.Fatal(err)
		}
	}
	logLongAgo(t, view.Home, Consume, event.Work{Subject: event.Subject{BusinessID: "new"}})
	if report, err := view.Update(holding(nil)); err != nil || report.In[Done] != 2 || len(view.watched) > 0 {
		t.Error(report, view.watched, err)
	}
}
