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
	"acklab/internal/event"
	"acklab/internal/host/supervisor"
	"acklab/internal/platform/exit"
	"acklab/internal/remote"
	"acklab/internal/shop/order"
)

// Program is a program in any language, which is given its surroundings in variables.
type Program struct {
	Command      supervisor.Command
	StartTimeout time.Duration // for each start, until it has subscribed
	IdleTimeout  time.Duration // without progress, from then on
}

// variables tell a worker where everything is.
func variables(endpoint remote.Endpoint, broker driver.Driver, lane order.Lane, shopURL, stateDir string) []string {
	host, port, _ := net.SplitHostPort(endpoint.Host)
	env := []string{
		"LAB_HOST=" + host, "LAB_PORT=" + port, "LAB_USER=" + endpoint.User, "LAB_PASSWORD=" + endpoint.Password,
		"LAB_QUEUE=" + lane.Queue(order.Orders), "LAB_ERROR_QUEUE=" + lane.Queue(order.Errors),
		"LAB_SHOP_URL=" + shopURL, "LAB_STATE_DIR=" + stateDir,
	}
	if broker.Can(driver.JMS) {
		env = append(env, "LAB_JMS_URL="+broker.JMSURL(endpoint.Host))
	} else if os.Getenv("LAB_JMS_URL") != "" { // One left in the terminal would lead to another broker.
		env = append(env, "LAB_JMS_URL=")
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

// tail keeps the end of what a worker prints, however much that is.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

const (
	tailBytes = 4 << 10
	tailLines = 15
)

func (t *tail) Write(written []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, written[max(0, len(written)-tailBytes):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailBytes):]
	return len(written), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.FieldsFunc(event.Uncolour(string(t.kept)), func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
