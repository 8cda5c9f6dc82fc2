package driver

import (
	"context"

	"acklab/internal/driver/artemis"
	"acklab/internal/driver/artemis/launcher"
)

var artemisDriver = Driver{
	Name: launcher.Engine, Title: "Artemis", server: artemis.ServerName,
	capabilities: []Capability{JMS, XA},
	NeedsJava:    true,
	DiskReserve:  launcher.MinDiskFree,
	JMSURL:       launcher.JMSURL,
	Launch: func(ctx context.Context, l Launch) (Running, error) {
		return launcher.Start(ctx, launcher.Config{
			Dir: l.Dir, Install: l.Install,
			Port: l.Port, User: l.User, Password: l.Password, Events: l.Events, Trace: l.Trace,
		})
	},
	speak: artemis.New,
}
