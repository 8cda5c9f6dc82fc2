package e2e

import (
	"testing"

	"acklab/internal/driver"
	"acklab/internal/driver/drivertest"
	"acklab/internal/shop/order"
)

func (l Lab) Target() drivertest.Target {
	artemis := l.Engine == "artemis"
	return drivertest.Target{
		Connect: driver.Connect, Endpoint: l.Endpoint, Naming: order.Naming,
		Features: drivertest.Features{Atomic: !artemis, HoldsWhileListing: artemis, LimitAppliesOnReturn: artemis},
		Private: func(t *testing.T) drivertest.Target {
			own := InNewHome(t, l.Engine)
			Must(t, own.Box.StartBroker(own.Ctx()))
			return own.Target()
		},
		Restart: func() {
			l.OK("broker stop")
			Must(l.T, l.Box.StartBroker(l.Ctx()))
		},
	}
}

// Subject is a terminal, with the suite's fixture on its s06 queues.
type Subject struct {
	Lab
	fixture
}

type fixture struct{ drivertest.Fixture } // A level deeper, so that the terminal's testing.T is the one that is found.

func NewSubject(l Lab) Subject {
	return Subject{l, fixture{drivertest.On(l.T, l.Target(), string(l.Lane(order.Retry).Namespace), order.Retry)}}
}
