package crashtest

import (
	"cmp"
	"errors"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"acklab/internal/driver"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/supervisor"
	"acklab/internal/remote"
	"acklab/internal/shop/order"
)

// Program is a program in any language, which is given its surroundings in variables.
type Program struct {
	Command      supervisor.Command
	StartTimeout time.Duration // for each start, until it has subscribed
	IdleTimeout  time.Duration // without progress, from then on
	HangLimit    time.Duration // on a call that is never answered
}

// variables tell a worker where everything is.
func variables(endpoint remote.Endpoint, broker driver.Driver, names queues, shopURL, stateDir string) []string {
	host, port, _ := net.SplitHostPort(endpoint.Host)
	env := []string{
		"LAB_HOST=" + host, "LAB_PORT=" + port, "LAB_USER=" + endpoint.User, "LAB_PASSWORD=" + endpoint.Password,
		"LAB_QUEUE=" + names[order.Orders], "LAB_ERROR_QUEUE=" + names[order.Errors],
		"LAB_SHOP_URL=" + shopURL, "LAB_STATE_DIR=" + stateDir,
	}
	urls := map[string]string{}
	if broker.Can(driver.JMS) {
		urls["LAB_JMS_URL"] = broker.JMSURL(endpoint.Host)
	}
	if endpoint.AMQP = true; broker.Can(driver.AMQP) || broker.Can(driver.AMQP091) {
		urls["LAB_AMQP_URL"] = endpoint.URLWithLogin()
	}
	for _, name := range []string{"LAB_JMS_URL", "LAB_AMQP_URL"} {
		if urls[name]+os.Getenv(name) != "" { // One left in the terminal would lead to another broker.
			env = append(env, name+"="+urls[name])
		}
	}
	if os.Getenv("http_proxy")+os.Getenv("HTTP_PROXY") != "" { // No web proxy can reach the shop.
		direct := strings.TrimPrefix(cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))+",127.0.0.1", ",")
		env = append(env, "no_proxy="+direct, "NO_PROXY="+direct)
	}
	return env
}

// process is a worker's current life. A fault may kill it from any goroutine.
type process struct {
	command supervisor.Command

	mu     sync.Mutex
	tree   *supervisor.Tree
	killed bool
}

func (p *process) start() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	tree, err := supervisor.Start(p.command)
	if _, refused := errors.AsType[*supervisor.StartError](err); refused {
		return exit.Errorf(exit.Usage, "%w", err)
	} else if err == nil {
		p.tree, p.killed = tree, false
	}
	return err
}

func (p *process) kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tree != nil {
		p.killed = true
		p.tree.Kill()
	}
}

// signal does something to the current life, if there is one. An end that it brings about is not the worker's own.
func (p *process) signal(send func(*supervisor.Tree)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tree != nil {
		p.killed = true
		send(p.tree)
	}
}

func (p *process) current() *supervisor.Tree {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tree
}

// ended reports whether it has, and if so whether by itself, and with what code.
func (p *process) ended() (ended, byItself bool, code int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.tree.Done():
		return true, !p.killed, p.tree.ExitCode()
	default:
		return false, false, 0
	}
}
