//go:build full && linux

package crashtest_test

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestAStartedRabbitMQKeepsToLoopbackAndEndsWithLab(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			if signal == syscall.SIGINT {
				e2e.LeaveToRelease(t)
			}
			d := service{name: "stalls after_a_fault", startsRabbit: true}.deploy(t, e2e.RabbitMQ)
			d.Lab = d.With("RABBITMQ_NODE_IP_ADDRESS=0.0.0.0", "RABBITMQ_DEFAULT_USER=the-service's")
			checking, mark := d.stall("--trial", "crash")
			processes := marked(mark)
			listening := listenersOf(processes)
			for _, program := range []string{"epmd", "beam.smp"} {
				if !slices.ContainsFunc(processes, func(process string) bool {
					name, _ := os.ReadFile(process + "/comm")
					return string(name) == program+"\n" && len(listenersOf([]string{process})) > 0
				}) {
					t.Errorf("no %s listens among %v", program, processes)
				}
			}
			for _, socket := range listening {
				const ipv4, ipv6 = "0100007F:", "00000000000000000000000001000000:"
				if address := listeners()[socket]; !strings.HasPrefix(address, ipv4) && !strings.HasPrefix(address, ipv6) {
					t.Errorf("%s listens on %s", socket, address)
				}
			}
			e2e.Must(t, checking.OS().Signal(signal))
			checking.Finish()
			d.awaitNothingLeft(mark, listening)
		})
	}
}

func TestAStartedRabbitMQIsRestarted(t *testing.T) {
	t.Parallel()
	d := service{name: "reconnects subscribes_again", startsRabbit: true}.deploy(t, e2e.RabbitMQ)
	seen := d.check("--trial disconnect").Is(exit.OK)
	if !slices.Contains(seen.Values("PASS", "point"), "broker-restart") {
		t.Error(seen)
	}
}

// vhostsWith lists the virtual hosts that have a queue of this name.
func vhostsWith(rabbit e2e.Rabbit, queue string) (having []string) {
	var vhosts []struct{ Name string }
	rabbit.Manage(http.MethodGet, "/vhosts?disable_stats=true", "", &vhosts)
	for _, vhost := range vhosts {
		if rabbit.Has("/queues/" + url.PathEscape(vhost.Name) + "/" + queue + "?disable_stats=true") {
			having = append(having, vhost.Name)
		}
	}
	return having
}

func TestABorrowedRabbitMQIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	const queue, lookalike = "borrowed.orders", "acklab-check-mine"
	rabbit := e2e.OnRabbit(t)
	rabbit.Manage(http.MethodPut, "/vhosts/"+lookalike, "{}", nil)
	// The worker asks for the virtual host "/", where a queue of its name holds a real order.
	rabbit.Manage(http.MethodPut, "/queues/%2F/"+queue, `{"durable": true}`, nil)
	rabbit.Manage(http.MethodPost, "/exchanges/%2F/amq.default/publish",
		`{"routing_key": "`+queue+`", "properties": {}, "payload": "real", "payload_encoding": "string"}`, nil)
	definitions := func() (all [2]any) {
		rabbit.Manage(http.MethodGet, "/definitions/%2F", "", &all[0])
		rabbit.Manage(http.MethodGet, "/users", "", &all[1])
		return all
	}
	before := definitions()
	flags := "--queue " + queue + " --env QUEUE=" + queue
	right := service{name: "reconnects subscribes_again", flags: flags}.deploy(t, e2e.RabbitMQ)

	stalled, _ := service{name: "stalls after_a_fault", flags: flags}.deploy(t, e2e.RabbitMQ).stall("--trial", "crash")
	beside := right.check("--trial disconnect").Is(exit.OK)
	if !slices.Equal(beside.Values("SKIP", "point"), []string{"broker-restart"}) {
		t.Error(beside)
	}
	running := slices.DeleteFunc(vhostsWith(rabbit, queue), func(vhost string) bool { return vhost == "/" })
	if len(running) != 1 {
		t.Fatalf("want the virtual host of the check that still runs, got %v", running)
	}
	e2e.Must(t, stalled.OS().Kill())
	right.Eventually("the broker's notice of the kill", func() bool {
		return !slices.Contains(vhostsWith(rabbit, "acklab.lock"), running[0])
	})
	next := right.check("--skip crash --skip failing-work --skip outage --skip hang --skip shutdown --skip race").
		Is(exit.OK)
	right.Finds(strings.Join(strings.Fields(next.Stderr), " "), "the broker after --broker is never restarted")

	// Another test's check may have been the next, and still be at it.
	right.Eventually("the removal of every check's virtual host", func() bool {
		return slices.Equal(vhostsWith(rabbit, queue), []string{"/"})
	})
	rabbit.Manage(http.MethodGet, "/vhosts/"+lookalike, "", nil)
	var orders []struct {
		Payload     string
		Redelivered bool
	}
	rabbit.Manage(http.MethodPost, "/queues/%2F/"+queue+"/get",
		`{"count": 9, "ackmode": "ack_requeue_false", "encoding": "auto"}`, &orders)
	if len(orders) != 1 || orders[0].Redelivered || !reflect.DeepEqual(before, definitions()) {
		t.Errorf("the real queue has %v; the definitions were\n%v\nand are\n%v", orders, before, definitions())
	}
}

func TestABorrowedRabbitMQsPasswordReachesNoReport(t *testing.T) {
	t.Parallel()
	rabbit, junit := e2e.OnRabbit(t), filepath.Join(t.TempDir(), "check.xml")
	d := service{name: "rabbit rejects_with_no_exchange"}.deploy(t, e2e.RabbitMQ)
	d.args = slices.Insert(d.args, slices.Index(d.args, "--")+1, "sh", "-c", `env >"$0"; exec "$@"`, junit+".env")
	seen := d.check("--trial outage --junit "+junit).Is(exit.Failure).Says("--broker", "***")
	report, err := os.ReadFile(junit)
	e2e.Must(t, err)
	variables, err := os.ReadFile(junit + ".env")
	e2e.Must(t, err)
	if strings.Contains(seen.Stderr+string(report)+string(variables), rabbit.Endpoint.Password) {
		t.Errorf("%s\n%s\n%s", seen, report, variables)
	}
}

func TestABorrowedRabbitMQMayHaveTLS(t *testing.T) {
	t.Parallel()
	rabbit := e2e.OnRabbit(t)
	api, err := url.Parse(rabbit.ManagementURL)
	e2e.Must(t, err)
	secureAPI := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(api))
	defer secureAPI.Close()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", secureAPI.TLS)
	e2e.Must(t, err)
	defer listener.Close()
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", rabbit.Endpoint.Host); err == nil {
				go passOn(near, far)
				go passOn(far, near)
			}
		}
	}()
	secure := rabbit.Endpoint
	secure.Host, secure.TLS = listener.Addr().String(), true
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secureAPI.Certificate().Raw})
	d := service{name: "checkout both_every_time", startsRabbit: true}.deploy(t, e2e.RabbitMQ)
	flags := "--trial poison --broker " + secure.URLWithLogin() + " --management-url " + secureAPI.URL
	d.check(flags).Is(exit.NoBroker).Says("certificate")
	passesTrials(d.check(flags+" --ca-file "+e2e.WriteTemp(t, "ca.pem", string(authority))), "poison")
}

func passOn(from, to net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}

func TestARabbitMQThatCannotBeUsedIsExplained(t *testing.T) {
	t.Parallel()
	rabbit, l := e2e.OnRabbit(t), e2e.InNewHome(t, e2e.RabbitMQ)
	check := func(broker, management string) e2e.Outcome {
		return l.Exec("check --promise once --broker " + broker + " --management-url " + management + " -- true")
	}
	right, nowhere := rabbit.Endpoint.URLWithLogin(), e2e.FreeAddress(t)
	check("amqp://lab:wrong@"+rabbit.Endpoint.Host, rabbit.ManagementURL).Is(exit.NoBroker).Says("Check the login")
	check(right, "http://"+nowhere).Is(exit.NoBroker).Says("rabbitmq-plugins enable", "--management-url")
	check(strings.Replace(right, rabbit.Endpoint.Host, nowhere, 1), rabbit.ManagementURL).
		Is(exit.NoBroker).Says("cannot be reached")
	l.Exec("check --promise once", slices.Concat(rabbit.Flags(), withHabits(""))...).
		Explains("speaks STOMP, which RabbitMQ does not").Explains("add --engine builtin")
	for _, line := range []string{"queue list", "s05 produce"} {
		l.With("LAB_ENGINE=").Exec(line+" --broker "+right).Refuses(exit.Failure, `is "RabbitMQ"`, "only `lab check")
	}
}
