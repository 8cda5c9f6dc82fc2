package engine

import (
	"os"
	"slices"

	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/remote"
)

// Endpoint is where the home's own broker serves, or ErrNotRunning. The record alone would not
// do: in a copy of a home, it holds the port and the login of the original's broker.
func Endpoint(h home.Home) (remote.Endpoint, error) {
	running := Running(h)
	record, err := h.Broker()
	if err == nil && (!running || record.Starting || record.Password == "") {
		err = ErrNotRunning
	}
	return record.Endpoint(), err
}

// Last names the engine that the home ran last. Without the record, its log or its data tells.
func Last(h home.Home) string {
	if record, err := h.Broker(); err == nil && record.Engine != "" {
		return record.Engine
	}
	var logged string
	_, _, _ = event.ReadLog(h.BrokerLog(), 0, func(e event.Event) { // The log may be gone too.
		// BROKER_STOPPED and BROKER_CRASHED name the engine under the same key.
		if name := event.As[event.BrokerReady](e).Engine; slices.Contains(driver.Names(), name) {
			logged = name
		}
	})
	if logged != "" {
		return logged
	}
	for _, name := range driver.Names() {
		if _, err := os.Stat(h.Path(name, "data")); err == nil {
			return name
		}
	}
	return driver.Default().Name
}
