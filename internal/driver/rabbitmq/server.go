package rabbitmq

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/supervisor"
	"acklab/internal/remote"
)

// Server is a throwaway RabbitMQ. Its tree has an epmd of its own, and cannot outlive the lab.
type Server struct {
	program, bin string // bin has the Erlang that was installed with it
	dir          string
	password     string
	tree         *supervisor.Tree
}

const (
	serverUser = "lab"
	startTime  = 3 * time.Minute
)

var errNotInstalled = exit.Errorf(exit.NoBroker, "There is no rabbitmq-server on the PATH. Install RabbitMQ, as with "+
	"`apt install rabbitmq-server` (into /usr/sbin), `brew install rabbitmq` or conda-forge's rabbitmq-server. "+
	"Or name a running one, with its management plug-in: --broker amqp://user:password@localhost:5672")

// Find returns the path of rabbitmq-server, or says how to get one.
func Find() (string, error) {
	program, err := exec.LookPath("rabbitmq-server")
	if err != nil {
		return "", errNotInstalled
	}
	return program, nil
}

// NewServer prepares one, with its data in a folder.
func NewServer(dir string) (*Server, error) {
	program, err := Find()
	if err != nil {
		return nil, err
	}
	s := &Server{program: program, bin: filepath.Dir(program), dir: dir, password: rand.Text()}
	// Debian and Red Hat put a wrapper on the PATH, which only starts the system's own broker.
	if unwrapped, err := exec.LookPath(filepath.Join(s.bin, "../lib/rabbitmq/bin/rabbitmq-server")); err == nil {
		s.program = unwrapped
	}
	return s, os.MkdirAll(s.path("conf.d"), 0o700)
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

// Start returns once it serves. It tries again on other ports, since a free one may be taken while RabbitMQ boots.
func (s *Server) Start(ctx context.Context) (running *Running, err error) {
	const tries = 3
	for range tries {
		if running, err = s.startOnce(ctx); !errors.Is(err, errExited) {
			break
		}
	}
	return running, err
}

var errExited = errors.New("RabbitMQ exited as it started")

type ports struct{ amqp, management, distribution, epmd int }

func freePorts() (p ports, err error) {
	for _, port := range []*int{&p.amqp, &p.management, &p.distribution, &p.epmd} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return p, err
		}
		defer listener.Close()
		*port = listener.Addr().(*net.TCPAddr).Port
	}
	return p, nil
}

func (s *Server) startOnce(ctx context.Context) (*Running, error) {
	p, err := freePorts()
	if err == nil {
		err = s.configure(p)
	}
	if err != nil {
		return nil, err
	}
	output, err := os.Create(s.path("output.txt"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	s.tree, err = supervisor.Start(supervisor.Command{
		Args: []string{s.program}, Dir: s.dir, Env: s.environment(p), Output: output,
	})
	if err != nil {
		return nil, err
	}
	running := &Running{
		Endpoint:      remote.Loopback(p.amqp, serverUser, s.password),
		ManagementURL: fmt.Sprint("http://127.0.0.1:", p.management),
	}
	running.Endpoint.AMQP = true
	return running, s.awaitServing(ctx, running)
}

func (s *Server) configure(p ports) error {
	settings := fmt.Sprintf(`listeners.tcp.1 = 127.0.0.1:%d
management.tcp.ip = 127.0.0.1
management.tcp.port = %d
default_user = %s
default_pass = %s
`, p.amqp, p.management, serverUser, s.password)
	return errors.Join(
		os.WriteFile(s.path("rabbitmq.conf"), []byte(settings), 0o600),
		os.WriteFile(s.path("enabled_plugins"), []byte("[rabbitmq_management].\n"), 0o600),
		os.WriteFile(s.path("rabbitmq-env.conf"), nil, 0o600))
}

// environment keeps the server apart from the system's own, and from the variables that are meant for the worker.
func (s *Server) environment(p ports) (env []string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "RABBITMQ_") {
			env = append(env, name+"=")
		}
	}
	return append(env,
		"PATH="+s.bin+string(os.PathListSeparator)+os.Getenv("PATH"),
		"HOME="+s.dir, // for Erlang's cookie
		"NOTIFY_SOCKET=",
		"ERL_EPMD_ADDRESS=127.0.0.1", fmt.Sprint("ERL_EPMD_PORT=", p.epmd),
		"ERL_AFLAGS=-kernel inet_dist_use_interface {127,0,0,1}", // for the node that starts epmd too
		"RABBITMQ_NODENAME=acklab@localhost", fmt.Sprint("RABBITMQ_DIST_PORT=", p.distribution),
		"RABBITMQ_NODE_IP_ADDRESS=127.0.0.1", fmt.Sprint("RABBITMQ_NODE_PORT=", p.amqp),
		"RABBITMQ_SCHEDULER_BIND_TYPE=u", // It shares its cores with the worker.
		"RABBITMQ_CONF_ENV_FILE="+s.path("rabbitmq-env.conf"),
		"RABBITMQ_CONFIG_FILE="+s.path("rabbitmq.conf"),
		"RABBITMQ_CONFIG_FILES="+s.path("conf.d"),
		"RABBITMQ_ADVANCED_CONFIG_FILE="+s.path("advanced.config"),
		"RABBITMQ_ENABLED_PLUGINS_FILE="+s.path("enabled_plugins"),
		"RABBITMQ_MNESIA_BASE="+s.path("data"),
		"RABBITMQ_LOG_BASE="+s.path("log"))
}

// awaitServing waits for the AMQP listener, which RabbitMQ opens last, and for a login that only this server knows.
func (s *Server) awaitServing(ctx context.Context, running *Running) error {
	api, err := newManagement(running.Endpoint, running.ManagementURL)
	if err != nil {
		return err
	}
	for late := time.After(startTime); ; {
		if socket, err := remote.Open(ctx, running.Endpoint); err == nil {
			_ = socket.Close()
			if api.checkLogin(ctx) == nil {
				return nil
			}
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		case <-late:
			return exit.Errorf(exit.NoBroker, "RabbitMQ did not start within %v. %s", startTime, s.lastWords())
		case <-s.tree.Done():
			return exit.Errorf(exit.NoBroker, "%w. %s", errExited, s.lastWords())
		}
	}
}

func (s *Server) lastWords() string {
	const most = 1500
	output, _ := os.ReadFile(s.path("output.txt")) // There may be none.
	return fmt.Sprintf("Try %s by itself, or name a running one with --broker. It printed:\n%s",
		s.program, strings.ToValidUTF8(string(output[:min(len(output), most)]), ""))
}

// stop lets it close its connections and its files, where the system has a signal for that.
func (s *Server) stop(ctx context.Context) {
	if supervisor.HasSignals {
		s.tree.Terminate()
		select {
		case <-s.tree.Done():
		case <-ctx.Done():
		case <-time.After(patience):
		}
	}
	s.Kill()
}

// Kill ends all that was started.
func (s *Server) Kill() {
	if s.tree != nil {
		s.tree.Kill()
	}
}
