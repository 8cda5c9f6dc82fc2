//go:build full

package crashtest_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"acklab/internal/driver/artemis/launcher"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// protocolWorker knows nothing of lab, and speaks no STOMP.
type protocolWorker struct {
	client, protocol string
	url, plainURL    string // on Artemis, and on an engine that gives only its host and port
	settles          string // the event of an order that it has finished
}

var protocolWorkers = []protocolWorker{
	{"qpid", "AMQP 1.0", "amqp://{LAB_HOST}:{LAB_PORT}", "amqp://{LAB_HOST}:{LAB_PORT}", "COMMIT"},
	{"rhea", "AMQP 1.0", "{LAB_AMQP_URL}", "amqp://{LAB_USER}:{LAB_PASSWORD}@{LAB_HOST}:{LAB_PORT}", "ACK"},
	{"openwire", "OpenWire", "{LAB_JMS_URL}", "tcp://{LAB_HOST}:{LAB_PORT}", "COMMIT"},
}

// jmsWorkerPath takes both clients from Artemis's own jars.
var jmsWorkerPath = sync.OnceValues(func() (string, error) {
	artemis, _ := launcher.Installed()
	classes := filepath.Join(filepath.Dir(e2e.Binary), "worker-classes")
	path := filepath.Join(artemis, "lib", "*") + string(os.PathListSeparator) + classes
	if out, err := exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", path, "-d", classes,
		"testdata/JmsWorker.java").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
})

func (w protocolWorker) check(t *testing.T, engine, flags string, habits ...string) e2e.Outcome {
	t.Helper()
	l := e2e.InNewHome(t, engine)
	command := []string{"--", "node", "testdata/clients/rhea-worker.js"}
	if w.client != "rhea" {
		l.OK("broker install")
		path, err := jmsWorkerPath()
		e2e.Must(t, err)
		command = []string{"--", "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", path, "JmsWorker", w.client}
	}
	url := w.url
	if engine != "artemis" {
		url = w.plainURL
	}
	body := e2e.WriteTemp(t, "order.json", `{"orderId": "{businessId}"}`)
	return l.Exec("check --promise once --engine "+engine+" --queue orders.placed --id uuid --body "+body+
		" --env BROKER_URL="+url+" --env BROKER_USER={LAB_USER} --env BROKER_PASSWORD={LAB_PASSWORD}"+
		" --env PAYMENTS_URL={LAB_SHOP_URL} "+flags, slices.Concat(command, habits)...)
}

func eachProtocolWorker(t *testing.T, test func(*testing.T, protocolWorker)) {
	t.Parallel()
	for _, w := range protocolWorkers {
		t.Run(w.client, func(t *testing.T) {
			t.Parallel()
			test(t, w)
		})
	}
}

// passesTrials checks that exactly these trials passed, and that none failed.
func passesTrials(seen e2e.Outcome, trials string) {
	seen.Lab.Helper()
	if passed := slices.Compact(seen.Is(exit.OK).Values("PASS", "trial")); strings.Join(passed, " ") != trials {
		seen.Lab.Errorf("want passes of %s:\n%s", trials, seen)
	}
}

func TestWorkersInOtherProtocolsSurviveFaults(t *testing.T) {
	eachProtocolWorker(t, func(t *testing.T, w protocolWorker) {
		passesTrials(w.check(t, "artemis", "--trial crash --trial failing-work --trial poison"), "crash failing-work poison")
	})
}

func TestWorkersInOtherProtocolsAreTraced(t *testing.T) {
	eachProtocolWorker(t, func(t *testing.T, w protocolWorker) {
		if w.client != "openwire" { // It redelivers to itself, which the plug-in must work out.
			e2e.LeaveToRelease(t)
		}
		seen := w.check(t, "artemis", "--trial failing-work").Is(exit.OK)
		victim := seen.Values("PASS", "order")[0]
		var steps []string
		for _, e := range seen.Events {
			if e.Get("order") == victim && slices.Contains([]string{"RECEIVE", "ROLLBACK", "ACK", "COMMIT"}, e.Name) {
				steps = append(steps, strings.TrimSpace(e.Name+" "+e.Get("attempt")))
			}
		}
		if want := "RECEIVE 1, ROLLBACK, RECEIVE 2, " + w.settles; strings.Join(steps, ", ") != want {
			t.Errorf("got %q, want %s:\n%s", steps, want, seen)
		}
	})
}

func TestWorkersInOtherProtocolsPassEveryTrial(t *testing.T) {
	e2e.LeaveToRelease(t)
	eachProtocolWorker(t, func(t *testing.T, w protocolWorker) {
		for range *workerSeeds {
			passesTrials(w.check(t, "artemis", ""), "clean crash failing-work outage hang disconnect shutdown poison race")
		}
	})
}

func TestWorkersInOtherProtocolsThatAcknowledgeFirstAreCaught(t *testing.T) {
	e2e.LeaveToRelease(t)
	eachProtocolWorker(t, func(t *testing.T, w protocolWorker) {
		for range *workerSeeds {
			w.check(t, "artemis", "--trial crash", "acknowledge-first").
				Explains("acknowledg").Says("RECEIVE", "ACK").HasOnlyFailure("trial=crash problem=lost")
		}
	})
}

func TestWorkersInOtherProtocolsAreToldWhichEngineTheyNeed(t *testing.T) {
	eachProtocolWorker(t, func(t *testing.T, w protocolWorker) {
		w.check(t, "builtin", "").Explains("The worker speaks " + w.protocol).Explains("add --engine artemis")
	})
}
