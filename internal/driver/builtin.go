package driver

import (
	"context"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/protocol"
	"acklab/internal/broker/server"
	"acklab/internal/driver/builtin"
	"acklab/internal/messaging"
	"acklab/internal/remote"
	"acklab/internal/stomp"
)

var builtinDriver = Driver{
	Name: "builtin", Title: "the built-in broker", server: protocol.ServerName,
	capabilities: []Capability{STOMP, ExactCounts},
	DiskReserve:  uint64(server.DefaultLimits().DiskReserve),
	Launch: func(_ context.Context, l Launch) (Running, error) {
		return server.Start(server.Config{
			Dir: l.Dir, Limits: server.DefaultLimits(), Naming: l.Naming,
			Port: l.Port, User: l.User, Password: l.Password, Events: l.Events, Trace: l.Trace,
		})
	},
	speak: func(endpoint remote.Endpoint, conn *stomp.Conn, _ policy.Naming) (messaging.Broker, error) {
		return builtin.New(endpoint, conn)
	},
}
