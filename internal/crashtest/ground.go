package crashtest

import (
	"context"

	"acklab/internal/broker/policy"
	"acklab/internal/driver"
	"acklab/internal/remote"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// ground is a worker's queues, on any broker.
type ground struct {
	Lane     order.Lane
	OwnQueue string // optional: stands in for the lane's orders queue
	Broker   driver.Testbed

	idForm IDForm
}

// queues are the names of a worker's.
type queues map[order.Target]string

func queuesOf(lane order.Lane) queues {
	return queues{
		order.Orders: lane.Queue(order.Orders), order.DLQ: lane.Queue(order.DLQ), order.Errors: lane.Queue(order.Errors),
	}
}

func (g *ground) queue(target order.Target) string {
	switch deadLetters, _ := order.Naming.Addresses(g.OwnQueue); {
	case g.OwnQueue != "" && target == order.Orders:
		return g.OwnQueue
	case g.OwnQueue != "" && target == order.DLQ:
		return deadLetters
	default:
		return g.Lane.Queue(target)
	}
}

// atOnce is so many attempts, with no delay.
func atOnce(attempts int) policy.Overrides {
	return policy.Overrides{MaxAttempts: new(attempts), DelayMs: new(int64(0))}
}

// retry gives the orders these settings, and makes the queues.
func (g *ground) retry(ctx context.Context, settings policy.Overrides) error {
	scope := g.Lane.Scope()
	if g.OwnQueue != "" {
		scope = policy.Scope(g.OwnQueue)
		if err := g.Broker.Provision(ctx, g.OwnQueue); err != nil {
			return err
		}
	}
	if err := g.Broker.SetOverrides(ctx, scope, settings); err != nil {
		return err
	}
	return g.Broker.Provision(ctx, g.Lane.Queue(order.Orders))
}

// openBroker connects to the sandbox's broker, or leases one. Either way its deliveries go into the history.
func (c *campaign) openBroker(ctx context.Context) (err error) {
	if c.driver.Lease == nil {
		if c.Broker, err = connect(ctx, c.box); err == nil {
			c.catchUp = evidence.Follow(ctx, c.box.Home, c.queue(order.Orders), c.log)
		}
		return err
	}
	c.leased, err = c.driver.Lease(ctx, driver.Terms{
		Running: c.borrowed, Dir: c.box.Home.Path(c.driver.Name), Queue: c.queue(order.Orders), Route: c.Route,
		Naming: order.Naming, Emit: c.log,
	})
	if err == nil {
		c.Broker, c.catchUp = c.leased, func() {} // It tells of each delivery before the worker has it.
	}
	return err
}

func (c *campaign) endpoint() (remote.Endpoint, error) {
	if c.leased != nil {
		return c.leased.Endpoint(), nil
	}
	return c.box.Endpoint()
}

// restartBroker returns once the campaign is connected again.
func (c *campaign) restartBroker(ctx context.Context) error {
	if c.leased != nil {
		return c.leased.Restart(ctx)
	}
	if err := c.box.RestartBroker(ctx); err != nil {
		return err
	}
	fresh, err := connect(ctx, c.box)
	if err == nil {
		c.Broker.Close()
		c.Broker = fresh
	}
	return err
}
