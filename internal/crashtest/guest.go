package crashtest

import (
	"slices"

	"acklab/internal/driver"
	"acklab/internal/platform/proxy"
	"acklab/internal/platform/scratch"
	"acklab/internal/shop/httpshop"
)

// Guest is a program in a scene, with a shop. Its host starts and kills it, and decides what that shows.
type Guest struct {
	process
	printed tail
	closers []func()
}

// Host puts a program's surroundings in place. If filter is not nil, it sees all that passes to and from the broker.
func Host(r Scene, w Program, config httpshop.Config, filter proxy.Filter) (_ *Guest, err error) {
	g := &Guest{}
	defer func() {
		if err != nil {
			g.Close()
		}
	}()
	shop, err := httpshop.Open(config)
	if err != nil {
		return nil, err
	}
	g.closers = append(g.closers, shop.Close)
	state, err := scratch.Folder()
	if err != nil {
		return nil, err
	}
	g.closers = append(g.closers, func() { _ = state.Remove() })
	if filter != nil {
		way, err := proxy.Open(r.Endpoint.Host, func() proxy.Filter { return filter })
		if err != nil {
			return nil, err
		}
		g.closers = append(g.closers, way.Close)
		r.Endpoint.Host = way.Address()
	}
	g.command = w.Command
	g.command.Env = slices.Concat(w.Command.Env,
		variables(r.Endpoint, driver.Of(r.Broker), queuesOf(r.Lane), shop.URL, state.Path))
	if g.command.Output == nil {
		g.command.Output = &g.printed
	}
	return g, nil
}

// Start begins a life. The last must have ended.
func (g *Guest) Start() error { return g.start() }

// Kill ends the current life, with no warning.
func (g *Guest) Kill() { g.kill() }

// Ended reports whether the current life has, and if so whether by itself, and with what code.
func (g *Guest) Ended() (ended, byItself bool, code int) { return g.ended() }

// Printed is the end of its output, unless that goes to the user.
func (g *Guest) Printed() string { return g.printed.String() }

// Close kills it, and takes its surroundings away.
func (g *Guest) Close() {
	g.kill()
	for _, closeOne := range slices.Backward(g.closers) {
		closeOne()
	}
}
