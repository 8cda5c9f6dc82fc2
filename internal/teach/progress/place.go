package progress

import (
	"slices"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// Detour is the shortest way back for a student whose step keeps differing: to clear one namespace, and go on from
// the first step that uses it.
type Detour struct {
	Namespace string
	From      int
	SentTwice bool // the evidence has more sends there than the worksheet so far
}

// Detour finds one for the next step; nil if that does not differ, or has no namespace of its own.
func (s Station) Detour(h home.Home, prefix string) *Detour {
	next := s.Next()
	if next == nil || next.State != Differs {
		return nil
	}
	name, named := next.Next.Flag("--namespace")
	namespace, err := order.NewNamespace(prefix, name)
	if !named || err != nil {
		return nil
	}
	detour, sends := &Detour{Namespace: name}, 0
	for _, step := range s.Steps {
		for _, command := range step.Commands {
			if namespaceOf(command) != namespace.Name() || step.Number > next.Number {
				continue
			}
			if detour.From == 0 {
				detour.From = step.Number
			}
			if command.Is(command.Args[0], evidence.Produce) {
				sends++
			}
		}
	}
	logs := 0
	_ = evidence.EachLog(h, namespace, LongestLog, func(_ string, events []event.Event) { // The way back is the same.
		logs++
		if event.As[event.LogStart](events[0]).Command == evidence.Produce && slices.ContainsFunc(events, isSend) {
			sends--
		}
	})
	if logs == 0 { // It has been cleared, or the commands ran in another.
		return nil
	}
	detour.SentTwice = sends < 0
	return detour
}

func isSend(e event.Event) bool { return e.Is(event.Send{}) }

// InHand is the station that the student last worked on or, if that is finished, the next that is not; -1 for none.
func InHand(stations []Station) int {
	latest := 0
	for i, s := range stations {
		if s.lastRun.After(stations[latest].lastRun) {
			latest = i
		}
	}
	for ahead := range stations {
		if at := (latest + ahead) % len(stations); stations[at].Next() != nil {
			return at
		}
	}
	return -1
}
