// Package driver lists the brokers that lab can use, and what each can do. Code above it asks for a capability,
// and never for a broker by name.
package driver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"acklab/internal/broker/policy"
	"acklab/internal/driver/artemis"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/remote"
	"acklab/internal/stomp"
)

// Capability is something that only some brokers can do.
type Capability int

// The capabilities.
const (
	JMS     Capability = iota + 1 // it takes a JMS client
	XA                            // and that client's two-phase commits
	AMQP                          // it takes an AMQP 1.0 client
	AMQP091                       // it takes an AMQP 0-9-1 client, and routes through exchanges
	STOMP                         // it takes a STOMP client
	// ExactCounts never miss a message that is on its way back from a consumer.
	ExactCounts
)

// Driver is one kind of broker: how to speak to it, and how to start it.
type Driver struct {
	Name        string // as --engine takes it, and of its folder in a lab home
	Title       string // as a sentence has it
	NeedsJava   bool
	DiskReserve uint64 // the free bytes below which it refuses sends

	// Launch starts it on loopback.
	Launch func(context.Context, Launch) (Running, error)
	// Lease stands in for Launch with a broker that only the crash test can use.
	Lease func(context.Context, Terms) (Leased, error)
	// Find, if the user must install the broker, fails with how to do that.
	Find func() error
	// JMSURL, with that capability, is how its JMS client names a host and port.
	JMSURL func(hostPort string) string

	capabilities []Capability
	server       string // what it calls itself, before the version
	speak        func(remote.Endpoint, *stomp.Conn, policy.Naming) (messaging.Broker, error)
}

// all starts with the default.
var all = []Driver{builtinDriver, artemisDriver, rabbitDriver}

// Can reports whether the broker has a capability.
func (d Driver) Can(c Capability) bool { return slices.Contains(d.capabilities, c) }

// Default is the driver that needs nothing but lab.
func Default() Driver { return all[0] }

// Names lists the drivers that a lab home can run.
func Names() []string {
	return slices.DeleteFunc(AllNames(), func(name string) bool { return Named(name).Launch == nil })
}

// AllNames adds those that only the crash test can use.
func AllNames() (names []string) {
	for _, d := range all {
		names = append(names, d.Name)
	}
	return names
}

// OnlyForChecks is what any other command says of a broker that has only a Lease.
func (d Driver) OnlyForChecks() string {
	return fmt.Sprintf("This command has no %s: only `lab check --engine %s -- COMMAND` has.", d.Title, d.Name)
}

// Named returns the zero Driver, which can do nothing, for a name that is none of AllNames.
func Named(name string) Driver { return first(func(d Driver) bool { return d.Name == name }) }

// With is the first driver that has a capability.
func With(c Capability) Driver { return first(func(d Driver) bool { return d.Can(c) }) }

// Of is the driver of a connection.
func Of(broker messaging.Broker) Driver { return serving(broker.Server()) }

func serving(server string) Driver {
	name, _, _ := strings.Cut(server, "/")
	return first(func(d Driver) bool { return d.server == name })
}

func first(fits func(Driver) bool) Driver {
	if at := slices.IndexFunc(all, fits); at >= 0 {
		return all[at]
	}
	return Driver{}
}

// Connect logs in, and picks the driver by the name that the broker gives.
func Connect(ctx context.Context, endpoint remote.Endpoint, naming policy.Naming) (messaging.Broker, error) {
	if endpoint.AMQP && endpoint.AnyMessage {
		broker, err := artemis.ConnectOverAMQP(ctx, endpoint, naming)
		return broker, explainForeign(ctx, endpoint, err)
	}
	conn, err := wire.Dial(ctx, endpoint)
	if err != nil {
		return nil, explainForeign(ctx, endpoint, err)
	}
	d := serving(conn.Server)
	if d.speak == nil {
		conn.Close()
		if d.Lease != nil {
			return nil, d.refusal(endpoint, conn.Server)
		}
		return nil, fmt.Errorf("The broker at %s is %q, which lab does not know: "+
			"a frame that means retry to one broker means discard to another. "+
			"Use ActiveMQ Artemis, or run `lab broker start`.", endpoint, cmp.Or(conn.Server, "unnamed"))
	}
	broker, err := d.speak(endpoint, conn, naming)
	if err != nil {
		conn.Close()
	}
	return broker, err
}

func (d Driver) refusal(at remote.Endpoint, server string) error {
	return fmt.Errorf("The broker at %s is %q. %s", at, server, d.OnlyForChecks())
}
