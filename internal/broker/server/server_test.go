package server

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/queue"
	"acklab/internal/event"
	"acklab/internal/stomp"
)

func startServer(t *testing.T, dir string, limit func(*Limits)) *Server {
	t.Helper()
	config := Config{
		Dir: dir, User: "u", Password: "p", Limits: DefaultLimits(), Naming: policy.Naming{Main: "lab.*.*.in"},
		Events: func(event.Event) {},
	}
	if limit != nil {
		limit(&config.Limits)
	}
	s, err := Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Stop() })
	return s
}

// peer speaks frames written as "COMMAND key:value ... |body".
type peer struct {
	*testing.T
	socket net.Conn
	reader *stomp.Reader
}

const login = "CONNECT accept-version:1.2 login:u passcode:p"

func dial(t *testing.T, s *Server) peer {
	socket, err := net.Dial("tcp", s.listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(2 * time.Minute))
	return peer{t, socket, stomp.NewReader(socket, stomp.Limits{Header: 1 << 20, Body: 1 << 24})}
}

func connect(t *testing.T, s *Server) peer {
	p := dial(t, s)
	p.say(login).hear("CONNECTED")
	return p
}

func (p peer) say(frames ...string) peer {
	for _, text := range frames {
		head, body, _ := strings.Cut(text, "|")
		_, _ = io.WriteString(p.socket, strings.Join(strings.Fields(head), "\n")+"\n\n"+body+"\x00")
	}
	return p
}

func (p peer) do(frames ...string) peer {
	p.Helper()
	for _, text := range frames {
		command, rest, _ := strings.Cut(text, " ")
		p.say(command + " receipt:r " + rest).hear("RECEIPT")
	}
	return p
}

func (p peer) hear(want string) *frame.Frame {
	p.Helper()
	f, err := p.reader.Read()
	if err != nil {
		p.Fatalf("want %s, got %v", want, err)
	}
	head, body, hasBody := strings.Cut(want, "|")
	words := strings.Fields(head)
	matches := f.Command == words[0] && (!hasBody || string(f.Body) == body)
	for _, header := range words[1:] {
		key, value, _ := strings.Cut(header, ":")
		matches = matches && f.Header.Get(key) == value
	}
	if !matches {
		p.Fatalf("want %s, got %s %v %.50q", want, f.Command, f.Header, f.Body)
	}
	return f
}

func (p peer) isRefused(phrase string) {
	p.Helper()
	if message := p.hear("ERROR").Header.Get(frame.Message); !strings.Contains(message, phrase) {
		p.Fatalf("want %q in %q", phrase, message)
	}
	if _, err := p.reader.Read(); !errors.Is(err, io.EOF) {
		p.Fatalf("the connection went on: %v", err)
	}
}

func ackOf(f *frame.Frame) string { return " id:" + f.Header.Get(frame.Ack) }

func TestWhatCannotBeHonouredIsAnError(t *testing.T) {
	s := startServer(t, t.TempDir(), nil)
	for text, phrase := range map[string]string{
		"SUBSCRIBE id:1 destination:q selector:a=1":                "selector",
		"SUBSCRIBE id:1 destination:q subscription-type:BROADCAST": "subscription-type",
		"SUBSCRIBE id:1 destination:q ack:later":                   "client-individual",
		"SUBSCRIBE id:1 destination:lab.#":                         "not a queue",
		"SUBSCRIBE destination:q":                                  "header id",
		"SEND destination:/topic/news.#":                           "no wildcards",
		"SEND destination:q AMQ_SCHEDULED_DELAY:5":                 "AMQ_SCHEDULED_DELAY",
		"SEND destination:q priority:10":                           "0 to 9",
		"SEND destination:q transaction:none":                      "BEGIN first",
		"SEND destination:lab.admin |{}":                           "subscribes",
		"ACK id:7":                                                 "holds no",
		"UNSUBSCRIBE id:7":                                         "no subscription",
		"MESSAGE":                                                  "not a frame",
	} {
		connect(t, s).say(text).isRefused(phrase)
	}
	dial(t, s).say("SEND destination:q").isRefused("must be CONNECT")
	dial(t, s).say("CONNECT accept-version:2.0 login:u passcode:p").isRefused("1.0, 1.1 and 1.2")
	dial(t, s).say("CONNECT accept-version:1.2 login:u").isRefused("password")
}

func TestEachLimitIsNamedAndHarmsNoOtherClient(t *testing.T) {
	s := startServer(t, t.TempDir(), func(l *Limits) {
		l.Transactions, l.Subscriptions, l.Queues, l.StoredBytes = 1, 1, 2, 5<<20
	})
	bystander := connect(t, s).do("SEND destination:q |" + strings.Repeat("x", 4<<20))
	connect(t, s).say("SEND destination:q content-length:4294967296").isRefused("body size limit")
	connect(t, s).say("SEND destination:q |" + strings.Repeat("x", 9<<20)).isRefused("body size limit")
	connect(t, s).say("SEND destination:q big:" + strings.Repeat("x", 70_000)).isRefused("header size limit")
	connect(t, s).say("BEGIN transaction:a", "BEGIN transaction:b").isRefused("transaction limit")
	connect(t, s).say("SUBSCRIBE id:1 destination:r", "SUBSCRIBE id:2 destination:r").isRefused("subscription limit")
	connect(t, s).say("SEND destination:third").isRefused("queue limit")
	half := "SEND destination:q transaction:a |" + strings.Repeat("x", 600_000)
	connect(t, s).do("BEGIN transaction:a", half).say(half).isRefused("stored bytes limit")
	bystander.do("BEGIN transaction:a", half, "SUBSCRIBE id:1 destination:q").hear("MESSAGE")

	crowded := startServer(t, t.TempDir(), func(l *Limits) { l.Connections = 1 })
	first := connect(t, crowded)
	dial(t, crowded).say(login).isRefused("connection limit")
	first.do("SEND destination:q")
}

func TestAFullDiskRefusesSendsAndStillDrains(t *testing.T) {
	dir := t.TempDir()
	roomy := startServer(t, dir, nil)
	connect(t, roomy).do("SEND destination:q persistent:true |kept")
	_ = roomy.Stop()
	s := startServer(t, dir, func(l *Limits) { l.DiskReserve = 1 << 62 })
	connect(t, s).say("SEND destination:q persistent:true |more").isRefused("disk full")

	p := connect(t, s).do("SUBSCRIBE id:1 destination:q ack:client")
	p.do("BEGIN transaction:t", "ACK transaction:t"+ackOf(p.hear("MESSAGE |kept")),
		"SEND destination:r persistent:true transaction:t")
	p.say("COMMIT transaction:t").isRefused("disk full")
	p = connect(t, s).do("SUBSCRIBE id:1 destination:q ack:client")
	p.do("ACK" + ackOf(p.hear("MESSAGE JMSXDeliveryCount:2 |kept")))
}

func TestNothingIsConfirmedWhenTheWriteFails(t *testing.T) {
	s := startServer(t, t.TempDir(), nil)
	p := connect(t, s)
	s.post(func() { _ = s.store.Close() })
	if f, err := p.say("SEND destination:q persistent:true receipt:r").reader.Read(); err == nil {
		t.Fatalf("got %v", f)
	}
	if err := <-s.Done(); !strings.Contains(err.Error(), "cannot be written") {
		t.Fatal(err)
	}
}

// announcingStore puts a WRITTEN frame in each client's stream at the moment that a write ends.
type announcingStore struct {
	storage
	server *Server
}

func (a announcingStore) Write(w queue.Writes) error {
	err := a.storage.Write(w)
	if !w.Empty() {
		for c := range a.server.clients {
			c.out.send(frame.New("WRITTEN"))
		}
	}
	return err
}

func TestAnAttemptIsOnDiskBeforeItsDelivery(t *testing.T) {
	s := startServer(t, t.TempDir(), nil)
	s.post(func() { s.store = announcingStore{s.store, s} })
	p := connect(t, s)
	p.say("SEND destination:q persistent:true receipt:r").hear("WRITTEN")
	p.hear("RECEIPT")
	p.say("SUBSCRIBE id:1 destination:q ack:client").hear("WRITTEN")
	p.hear("MESSAGE")
}

func TestARestartRemembersAnAttempt(t *testing.T) {
	dir := t.TempDir()
	s := startServer(t, dir, nil)
	connect(t, s).do("SEND destination:q persistent:true", "SUBSCRIBE id:1 destination:q ack:client").
		hear("MESSAGE JMSXDeliveryCount:1")
	_ = s.Stop() // It writes nothing more.
	connect(t, startServer(t, dir, nil)).do("SUBSCRIBE id:1 destination:q").
		hear("MESSAGE redelivered:true JMSXDeliveryCount:2")
}

func TestClientAckIsCumulativeAndPrefetchHolds(t *testing.T) {
	p := connect(t, startServer(t, t.TempDir(), nil))
	p.do("SEND destination:q |1", "SEND destination:q |2", "SEND destination:q |3", "SEND destination:q |4",
		"SEND destination:q |5")
	p.do("SUBSCRIBE id:1 destination:/queue/q ack:client prefetch-count:2").hear("MESSAGE destination:/queue/q |1")
	p.do("ACK" + ackOf(p.hear("MESSAGE |2"))).hear("MESSAGE |3")
	p.hear("MESSAGE |4")
	p.do("UNSUBSCRIBE id:1", "SUBSCRIBE id:2 destination:q prefetch-count:1").hear("MESSAGE redelivered:false |3")
	p.hear("MESSAGE |4")
	p.hear("MESSAGE |5")
}

func TestASilentClientIsDroppedAndCharged(t *testing.T) {
	s := startServer(t, t.TempDir(), nil)
	silent := dial(t, s).say(login+" heart-beat:500,0", "SEND destination:q", "SUBSCRIBE id:1 destination:q ack:client")
	silent.hear("CONNECTED heart-beat:0,500")
	silent.hear("MESSAGE")
	connect(t, s).do("SUBSCRIBE id:1 destination:q").hear("MESSAGE JMSXDeliveryCount:2")
}
