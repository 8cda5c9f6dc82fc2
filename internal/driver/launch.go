package driver

import (
	"acklab/internal/broker/policy"
	"acklab/internal/broker/trace"
	"acklab/internal/driver/artemis/launcher"
	"acklab/internal/event"
)

// Install says where a broker that is no part of lab comes from.
type Install = launcher.InstallOptions

// Launch says how to start a broker.
type Launch struct {
	Dir            string // for its data
	Port           int    // 0 for any free one
	User, Password string
	Naming         policy.Naming
	Install        Install
	Events         event.Sink
	Trace          trace.Sink
}

// Running is a broker that serves.
type Running interface {
	Port() int
	Stop() error
	Kill()
	// Done receives once if it ends by itself.
	Done() <-chan error
}
