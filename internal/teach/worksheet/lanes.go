package worksheet

import (
	"cmp"
	"slices"

	"acklab/internal/shop/order"
)

// SharedCommands lists those that a student types at a shared broker, shown-only ones included.
func (d *Document) SharedCommands() []*Command {
	var commands []*Command
	for _, part := range d.Parts {
		if part.Block != nil && part.Block.WhenShared == OnShared {
			commands = append(commands, part.Block.Commands...)
		}
	}
	return commands
}

// Lanes lists those that SharedCommands use under a prefix, in order of first use.
func (d *Document) Lanes(prefix string) ([]order.Lane, error) {
	var lanes []order.Lane
	for _, command := range d.SharedCommands() {
		scenario := command.Scenario()
		if scenario == "" {
			continue
		}
		name, _ := command.Flag("--namespace")
		namespace, err := order.NewNamespace(prefix, cmp.Or(name, "default"))
		if err != nil {
			return nil, err
		}
		if lane := (order.Lane{Namespace: namespace, Scenario: scenario}); !slices.Contains(lanes, lane) {
			lanes = append(lanes, lane)
		}
	}
	return lanes, nil
}

// CreatedQueues lists those that the document makes with `queue create`, shown-only commands included.
// argumentOf finds a command's first argument, for which it must know the flags.
func (d *Document) CreatedQueues(argumentOf func(*Command) string) []string {
	var queues []string
	for _, part := range d.Parts {
		if part.Block == nil {
			continue
		}
		for _, command := range part.Block.Commands {
			if !command.Is("queue", "create") {
				continue
			}
			if queue := argumentOf(command); queue != "" && !slices.Contains(queues, queue) {
				queues = append(queues, queue)
			}
		}
	}
	return queues
}

// Scenario is the one whose lane the command uses; "" for none.
func (c *Command) Scenario() string {
	if c.Is("drill") || c.Is("outbox") {
		return order.OnceOnly
	}
	if at := slices.IndexFunc(order.Scenarios(), func(name string) bool { return c.Is(name) }); at >= 0 {
		return order.Scenarios()[at]
	}
	name, _ := c.Flag("--scenario")
	return name
}
