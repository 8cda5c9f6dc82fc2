package driver

import (
	"context"

	"acklab/internal/driver/rabbitmq"
	"acklab/internal/remote"
)

var rabbitDriver = Driver{
	Name: "rabbitmq", Title: "RabbitMQ", server: "RabbitMQ",
	capabilities: []Capability{AMQP091},
	Lease: func(ctx context.Context, terms Terms) (Leased, error) {
		broker, err := rabbitmq.Open(ctx, terms)
		if err != nil {
			return nil, err
		}
		return broker, nil
	},
	Find: func() error {
		_, err := rabbitmq.Find()
		return err
	},
}

// explainForeign names RabbitMQ, if that is what would not speak to a client of the lab's.
func explainForeign(ctx context.Context, at remote.Endpoint, err error) error {
	if err != nil && at.AMQP && rabbitmq.IsAt(ctx, at) {
		return rabbitDriver.refusal(at, rabbitDriver.server)
	}
	return err
}
