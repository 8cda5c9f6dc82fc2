//go:build full

package launcher

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/event"
)

const (
	testUser     = "student"
	testPassword = "pass=wörd#1"
)

// installed takes Artemis from the cache or Maven, and never from Apache's archive.
func installed(t *testing.T) Installation {
	t.Helper()
	nowhere := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nowhere.Close)
	t.Setenv("LAB_ARTEMIS_MIRROR", nowhere.URL)
	installation, err := Install(t.Context(), InstallOptions{})
	must(t, err)
	return installation
}

func newConfig(t *testing.T) (Config, <-chan event.Event) {
	t.Helper()
	installed(t)
	events := make(chan event.Event, 100)
	return Config{Dir: t.TempDir(), User: testUser, Password: testPassword, Events: func(e event.Event) {
		events <- e
	}}, events
}

func mustStart(t *testing.T, config Config) *Server {
	t.Helper()
	server, err := Start(t.Context(), config)
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(config.Dir, logName))
		t.Fatalf("%v\n%s", err, log)
	}
	t.Cleanup(server.Kill)
	return server
}

// crashOn takes the queue's next message, checks its attempt, and drops the connection.
func crashOn(t *testing.T, server *Server, queue string, attempt int) {
	t.Helper()
	worker := login(t, server)
	if got := worker.take(queue).Header.Get("JMSXDeliveryCount"); got != strconv.Itoa(attempt) {
		t.Fatalf("JMSXDeliveryCount = %q, want %d", got, attempt)
	}
	worker.conn.Close()
}

func TestBroker(t *testing.T) {
	config, events := newConfig(t)
	server := mustStart(t, config)

	t.Run("requires the login", func(t *testing.T) {
		for _, wrong := range [][2]string{{"", ""}, {testUser, "wrong"}, {"ACTIVEMQ.CLUSTER.ADMIN.USER", "CHANGE ME!!"}} {
			if _, answer := connect(t, server, wrong[0], wrong[1]); answer.Command != "ERROR" {
				t.Errorf("%q got %s", wrong, answer.Command)
			}
		}
	})

	t.Run("allows one-second heart-beats", func(t *testing.T) {
		_, answer := connect(t, server, testUser, testPassword, "heart-beat", "1000,1000")
		if got := answer.Header.Get("heart-beat"); got != "1000,1000" {
			t.Errorf("heart-beat = %q", got)
		}
	})

	t.Run("makes no lab queue on demand", func(t *testing.T) {
		c := login(t, server)
		c.write(frame.New("SEND", "destination", "lab.absent", "destination-type", "ANYCAST", "receipt", "r"))
		if answer := c.read(); answer.Command != "ERROR" {
			t.Errorf("got %s", answer.Command)
		}
	})

	t.Run("counts attempts, then reports the dead letter", func(t *testing.T) {
		const id = "a b&to=x%\n\"é😀\x1b[2J"
		c := login(t, server)
		c.createQueue("lab.a.orders")
		c.createQueue("lab.a.dlq")
		c.setRetries("lab.a.orders", 3, "lab.a.dlq")
		c.send("lab.a.orders", "businessId", id, "order", "order-2", "labMessageId", "ID:7")
		for attempt := 1; attempt <= 3; attempt++ {
			crashOn(t, server, "lab.a.orders", attempt)
		}
		want := event.Of(event.DeadLetter{
			Subject: event.Subject{BusinessID: id, Order: "order-2"}, MessageID: "ID:7", Queue: "lab.a.orders", Attempts: 3,
			To: "lab.a.dlq",
		})
		if got := receive(t, events); got.String() != want.String() {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if got := c.take("lab.a.dlq").Header; got.Get("businessId") != id {
			t.Errorf("the DLQ holds %q", *got)
		}
	})

	t.Run("reports a discard, and no purge", func(t *testing.T) {
		c := login(t, server)
		c.createQueue("lab.b.orders")
		c.manage("broker", "addAddressSettings", "lab.b.orders",
			`{"maxDeliveryAttempts":5,"redeliveryDelay":3600000,"maxRedeliveryDelay":3600000}`)
		c.send("lab.b.orders", "order", "purged")
		crashOn(t, server, "lab.b.orders", 1)
		eventually(t, func() bool {
			return strings.Contains(c.manage("queue.lab.b.orders", "listScheduledMessagesAsJSON"), "purged")
		})
		c.setRetries("lab.b.orders", 1, "") // It is now at its limit.
		if got := c.manage("queue.lab.b.orders", "removeAllMessages"); got != "[1]" {
			t.Fatalf("purged %s", got)
		}

		c.send("lab.b.orders")
		crashOn(t, server, "lab.b.orders", 1)
		got := receive(t, events)
		if dead := event.As[event.DeadLetter](got); dead.To != event.Discard || dead.Order != event.Unknown ||
			number(dead.MessageID) < 0 {
			t.Errorf("got %s", got)
		}
	})

	t.Run("strands nothing when workers crash", func(t *testing.T) {
		c := login(t, server)
		c.createQueue("lab.c.orders")
		c.setRetries("lab.c.orders", -1, "")
		c.send("lab.c.orders")
		for attempt := 1; attempt <= 300; attempt++ {
			crashOn(t, server, "lab.c.orders", attempt)
		}
	})

	must(t, server.Stop())
	log, err := os.ReadFile(filepath.Join(config.Dir, logName))
	must(t, err)
	if !strings.Contains(string(log), "AMQ221002") {
		t.Errorf("the log shows no clean stop:\n%s", log)
	}
}

func TestAttemptsSurviveAKillInAnAwkwardPath(t *testing.T) {
	config, _ := newConfig(t)
	awkward := filepath.Join(config.Dir, "Zoë's café & 100% #1 (łódź)")
	config.Dir, config.Install.From = filepath.Join(awkward, "broker"), installed(t).Dir
	t.Setenv("LAB_CACHE", filepath.Join(awkward, "cache"))
	t.Setenv("LANG", "C")
	t.Setenv("LC_ALL", "C")

	server := mustStart(t, config)
	c := login(t, server)
	c.createQueue("lab.orders")
	c.send("lab.orders")
	crashOn(t, server, "lab.orders", 1)
	crashOn(t, server, "lab.orders", 2)
	login(t, server).take("lab.orders")
	c.send("lab.orders") // Its receipt means that the journal has the earlier records too.
	server.Kill()

	config.Port = server.Port()
	crashOn(t, mustStart(t, config), "lab.orders", 4)
}

func TestJVMHaltsWhenLabIsGone(t *testing.T) {
	config, _ := newConfig(t)
	server := mustStart(t, config)
	must(t, server.stdin.Close())
	wantError(t, receive(t, server.Done()), "ended by itself", logName)
}

func TestFullDiskRefusesASend(t *testing.T) {
	config, _ := newConfig(t)
	values := settingsFor(config)
	values.MinDiskFree = 1 << 60
	server, err := start(t.Context(), config, values)
	must(t, err)
	t.Cleanup(server.Kill)

	eventually(t, func() bool { // The disk is measured once a second.
		c := login(t, server)
		defer c.conn.Close()
		c.write(frame.New("SEND", "destination", "orders", "destination-type", "ANYCAST", "persistent", "true",
			"receipt", "r"))
		return strings.Contains(c.read().Header.Get("message"), "AMQ229119")
	})
}
