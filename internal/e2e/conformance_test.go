package e2e

import (
	"testing"

	"acklab/internal/driver"
	"acklab/internal/driver/drivertest"
	"acklab/internal/shop/order"
)

func (l lab) target() drivertest.Target {
	artemis := l.engine == "artemis"
	return drivertest.Target{
		Connect: driver.Connect, Endpoint: l.endpoint, Naming: order.Naming,
		Features: drivertest.Features{Atomic: !artemis, HoldsWhileListing: artemis, LimitAppliesOnReturn: artemis},
		Private: func(t *testing.T) drivertest.Target {
			own := inNewHome(t, l.engine)
			must(t, own.box.StartBroker(own.ctx()))
			return own.target()
		},
		Restart: func() {
			l.ok("broker stop")
			must(l.T, l.box.StartBroker(l.ctx()))
		},
	}
}

func TestConformance(t *testing.T) {
	eachEngine(t, func(l lab) { drivertest.Run(l.T, l.target()) })
}

// subject is a terminal, with the suite's fixture on its s06 queues.
type subject struct {
	lab
	fixture
}

type fixture struct{ drivertest.Fixture } // A level deeper, so that the terminal's testing.T is the one that is found.

func newSubject(l lab) subject {
	return subject{l, fixture{drivertest.On(l.T, l.target(), string(l.lane(order.Retry).Namespace), order.Retry)}}
}

func same[T comparable](s subject, what string, got, want T) {
	s.Helper()
	if got != want {
		s.Errorf("%s: want %+v, got %+v", what, want, got)
	}
}
