package driver

import (
	"context"

	"acklab/internal/driver/artemis"
	"acklab/internal/driver/artemis/launcher"
	"acklab/internal/remote"
)

var artemisDriver = Driver{
	Name: launcher.Engine, Title: "Artemis", server: artemis.ServerName,
	capabilities: []Capability{STOMP, JMS, XA, AMQP},
	NeedsJava:    true,
	DiskReserve:  launcher.MinDiskFree,
	JMSURL:       launcher.JMSURL,
	Launch:       launchArtemis,
	speak:        artemis.New,
}

func launchArtemis(ctx context.Context, l Launch) (Running, error) {
	hasRunBefore := launcher.HasData(l.Dir)
	server, err := launcher.Start(ctx, launcher.Config{
		Dir: l.Dir, Install: l.Install,
		Port: l.Port, User: l.User, Password: l.Password, Events: l.Events, Trace: l.Trace,
	})
	if err != nil {
		return nil, err
	}
	if hasRunBefore {
		// A failure is no reason to stop the broker: a note that stays is moved when it is next read.
		_ = artemis.MoveOldNotes(ctx, remote.Loopback(server.Port(), l.User, l.Password), l.Naming)
	}
	return server, nil
}
