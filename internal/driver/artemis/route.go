package artemis

import (
	"context"
	"errors"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
)

// route is how a client reaches one queue, and no other on its address.
type route struct{ destination, routingType string }

func (r route) capability() amqp.Symbol {
	if r.routingType == "MULTICAST" {
		return "topic"
	}
	return "queue"
}

// routeTo asks the broker about a queue that is not lab's, whose address may have another name, or other queues.
func (a *dialect) routeTo(ctx context.Context, queue string) (route, error) {
	if known, asked := a.routes[queue]; asked {
		return known, nil
	}
	var found route
	found.destination, found.routingType = addressed(queue)
	if a.isLabs(queue) || !a.endpoint.AnyMessage {
		return found, nil
	}
	var address string
	var neighbours []string
	err := a.manage(ctx, attribute(queue, "Address", &address), attribute(queue, "RoutingType", &found.routingType))
	if err == nil {
		err = a.manage(ctx, addressAttribute(address, "AllQueueNames", &neighbours))
	}
	switch {
	case errors.Is(err, messaging.ErrCannotManage):
	case err != nil:
		return found, err
	case address != queue || len(neighbours) > 1:
		found.destination = address + "::" + queue
	}
	a.routes[queue] = found
	return found, nil
}

func (a *dialect) Addresses(ctx context.Context) (map[string]string, error) {
	rows, err := a.listQueues(ctx, "CONTAINS", "")
	addresses := map[string]string{}
	for _, row := range rows {
		addresses[row.Name] = row.Address
	}
	return addresses, err
}
