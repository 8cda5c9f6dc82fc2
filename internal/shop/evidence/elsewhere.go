package evidence

import (
	"errors"
	"io/fs"
	"slices"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/shop/order"
)

// otherEngine names the engine that last had one of these messages, if it is not the one that this home ran last.
// Each engine keeps its own messages.
func (l *Logs) otherEngine(fates []*fate) string {
	for _, f := range fates {
		if !f.open() || !f.last.onOwnBroker() {
			continue
		}
		starts := slices.IndexFunc(l.outages, func(o outage) bool { return o.until.After(f.last.Time) })
		if starts > 0 && l.outages[starts-1].engine != l.outages[len(l.outages)-1].engine {
			return l.outages[starts-1].engine
		}
	}
	return ""
}

func (s OrderStep) onOwnBroker() bool { return s.Command == "" || s.run.ownBroker }

// elsewhere words where a message was last seen, if that is not the broker that was asked; else "".
func (l *Logs) elsewhere(fates []*fate) string {
	if l.Shared {
		if slices.ContainsFunc(fates, func(f *fate) bool { return f.open() && f.last.onOwnBroker() }) {
			return "it was last seen on this home's own broker, and not on the one that was asked"
		}
		return ""
	}
	if engine := l.otherEngine(fates); engine != "" {
		return "it was last seen on the " + engine + " engine; `lab broker start --engine " + engine + "` goes back to that"
	}
	return ""
}

// LeftOnOtherEngine counts the namespace's orders that were last seen on the engine which this home is not running.
func LeftOnOtherEngine(h home.Home, namespace order.Namespace) (orders int, engine string, err error) {
	l := Logs{Home: h, Namespace: namespace}
	if switched, err := l.hasSwitchedEngines(); !switched {
		return 0, "", err
	}
	if err := l.refresh(); err != nil {
		return 0, "", err
	}
	err = l.Each(func(o Order) error {
		if other := l.otherEngine(l.fates(o.Steps)); other != "" {
			orders, engine = orders+1, other
		}
		return nil
	})
	return orders, engine, err
}

// hasSwitchedEngines spares most homes the reading of a long history.
func (l *Logs) hasSwitchedEngines() (bool, error) {
	engines := map[string]bool{}
	_, _, err := event.ReadLog(l.Home.BrokerLog(), 0, func(e event.Event) {
		if e.Is(event.BrokerReady{}) {
			engines[event.As[event.BrokerReady](e).Engine] = true
		}
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return len(engines) > 1, err
}
