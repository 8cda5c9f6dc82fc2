package crashtest

import (
	"context"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"acklab/internal/driver"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proxy"
	"acklab/internal/shop/order"
)

// Link is a database, a cache or an API, which the worker is to reach through a proxy of the lab's.
type Link struct{ Name, Address string }

var linkName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// ParseLinks reads each NAME=HOST:PORT.
func ParseLinks(texts []string) (links []Link, err error) {
	for _, text := range texts {
		name, address, _ := strings.Cut(text, "=")
		host, port, err := net.SplitHostPort(address)
		repeated := slices.ContainsFunc(links, func(l Link) bool { return strings.EqualFold(l.Name, name) })
		if err != nil || host == "" || port == "" || !linkName.MatchString(name) || repeated {
			return nil, exit.Errorf(exit.Usage, "%.200q cannot follow --link. Write NAME=HOST:PORT, as in db=127.0.0.1:5432, "+
				"with a name of letters, digits and _ for each link.", text)
		}
		links = append(links, Link{name, address})
	}
	return links, nil
}

func (l Link) variable(part string) string { return "LAB_" + strings.ToUpper(l.Name) + "_" + part }

func (c Campaign) checkLinks(ctx context.Context) error {
	for _, link := range c.Links {
		socket, err := (&net.Dialer{Timeout: 20 * time.Second}).DialContext(ctx, "tcp", link.Address)
		if err != nil {
			return exit.Errorf(exit.Usage, "Nothing answers at %s, for --link %s (%w). Start it, or check the address.",
				link.Address, link.Name, err)
		}
		_ = socket.Close()
	}
	return nil
}

// instance is one copy of the worker, with its own ways to the broker, the shop and the links.
type instance struct {
	process
	broker  *proxy.Proxy
	links   []*proxy.Proxy
	shopURL string
	labEnv  []string // the lab's variables, less the links'

	setsUpIn *wave // in which it was started, until it names that wave's victim; under the campaign's mutex
}

func (c *campaign) startInstance(in *instance) error {
	c.mu.Lock()
	in.setsUpIn = c.armed
	c.mu.Unlock()
	return in.start()
}

func (c *campaign) newInstance(shopURL string) (in *instance, err error) {
	in = &instance{shopURL: shopURL}
	endpoint, err := c.endpoint()
	if err == nil {
		in.broker, err = proxy.Open(endpoint.Host, c.newBrokerFilter)
	}
	if err != nil {
		return nil, err
	}
	endpoint.Host = in.broker.Address()
	names := queuesOf(c.Lane)
	names[order.Orders] = c.queue(order.Orders)
	in.labEnv = variables(endpoint, c.driver, names, shopURL, c.stateDir())
	env := slices.Clone(in.labEnv)
	for _, link := range c.Links {
		relay, err := proxy.Open(link.Address, func() proxy.Filter { return c.newLinkFilter(in, link) })
		if err != nil {
			return in, err
		}
		host, port, _ := net.SplitHostPort(relay.Address())
		in.links = append(in.links, relay)
		env = append(env, link.variable("HOST")+"="+host, link.variable("PORT")+"="+port)
	}
	own, err := expand(c.Env, env)
	in.command = c.Command
	in.command.Env, in.command.Output = slices.Concat(c.Command.Env, env, own), &c.output
	return in, err
}

var placeholder = regexp.MustCompile(`\{LAB_\w*\}`)

// expand fills the lab's variables into the user's.
func expand(own, labs []string) (expanded []string, err error) {
	values := map[string]string{}
	var names []string
	for _, variable := range labs {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "LAB_") && value != "" {
			values["{"+name+"}"], names = value, append(names, name)
		}
	}
	for _, variable := range own {
		expanded = append(expanded, placeholder.ReplaceAllStringFunc(variable, func(name string) string {
			if values[name] == "" {
				err = exit.Errorf(exit.Usage, "In --env, %s is none of this check's variables, which are %s. "+
					"A link's need --link; LAB_JMS_URL needs --engine %s, and LAB_AMQP_URL that or %s.",
					name, strings.Join(names, ", "), driver.With(driver.JMS).Name, driver.With(driver.AMQP091).Name)
			}
			return values[name]
		}))
	}
	return expanded, err
}

// close does nothing for nil.
func (in *instance) close() {
	if in == nil {
		return
	}
	in.kill()
	in.broker.Close()
	for _, link := range in.links {
		link.Close()
	}
}

// brokerFilter sees the writes of all the worker's connections to the broker.
type brokerFilter func(direction proxy.Direction, written []byte) (pass bool)

func (c *campaign) filterBroker(filter brokerFilter) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onBroker = filter
}

func (c *campaign) newBrokerFilter() proxy.Filter {
	greeted := false
	return func(direction proxy.Direction, written []byte) proxy.Verdict {
		c.mu.Lock()
		if direction == proxy.ToServer && !greeted {
			greeted = true
			c.protocol = driver.ProtocolOf(written)
		}
		filter, w := c.onBroker, c.armed
		c.mu.Unlock()
		if direction == proxy.ToServer && w != nil && w.fault != nil && w.fault.onWrite != nil {
			return w.fault.onWrite(c, w, written)
		}
		if filter == nil || driver.IsHeartBeat(written) || filter(direction, written) {
			return proxy.Pass
		}
		return proxy.Drop
	}
}
