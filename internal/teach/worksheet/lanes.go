package worksheet

import (
	"cmp"
	"slices"

	"acklab/internal/shop/order"
)

// Lanes lists those that the document's commands use under a prefix, shown-only ones included, in order of first use.
func (d *Document) Lanes(prefix string) ([]order.Lane, error) {
	var lanes []order.Lane
	for _, part := range d.Parts {
		if part.Block == nil {
			continue
		}
		for _, command := range part.Block.Commands {
			at := slices.IndexFunc(command.Args, func(arg string) bool { return slices.Contains(order.Scenarios(), arg) })
			if at < 0 {
				continue
			}
			name, _ := command.Flag("--namespace")
			namespace, err := order.NewNamespace(prefix, cmp.Or(name, "default"))
			if err != nil {
				return nil, err
			}
			if lane := (order.Lane{Namespace: namespace, Scenario: command.Args[at]}); !slices.Contains(lanes, lane) {
				lanes = append(lanes, lane)
			}
		}
	}
	return lanes, nil
}
