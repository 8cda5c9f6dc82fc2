package server

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func connectAs(t *testing.T, s *Server, clientID string) peer {
	p := dial(t, s)
	p.say(login + " client-id:" + clientID).hear("CONNECTED")
	return p
}

// inLoop reads the server's state.
func inLoop[T any](s *Server, read func() T) T {
	result := make(chan T)
	s.post(func() { result <- read() })
	return <-result
}

func TestOnlyADurableSubscriptionOutlivesARestart(t *testing.T) {
	dir := t.TempDir()
	s := startServer(t, dir, nil)
	const durable = "SUBSCRIBE id:1 destination:/topic/news durable-subscription-name:d"
	connectAs(t, s, "c").do(durable, "UNSUBSCRIBE id:1")
	passing := connect(t, s).do("SUBSCRIBE id:1 destination:/topic/news ack:client")
	connect(t, s).do("SEND destination:/topic/news persistent:true |1")
	passing.hear("MESSAGE |1")
	if err := s.Stop(); err != nil {
		t.Fatal(err)
	}
	s = startServer(t, dir, nil)
	if queues := inLoop(s, func() int { n, _ := s.machine.Size(); return n }); queues != 1 {
		t.Fatalf("%d queues came back", queues)
	}
	connect(t, s).do("SEND destination:news |2")
	p := connectAs(t, s, "c").do(durable)
	p.hear("MESSAGE |1")
	p.hear("MESSAGE |2")
}

func TestASubscriptionHarmsNoOtherQueue(t *testing.T) {
	s := startServer(t, t.TempDir(), nil)
	connect(t, s).do("SEND destination:c.plain |kept", "SUBSCRIBE id:1 destination:news::c.busy")
	for text, phrase := range map[string]string{
		"SUBSCRIBE id:1 destination:/topic/news durable-subscription-name:plain": "not a durable subscription",
		"SUBSCRIBE id:1 destination:other::c.busy":                               "not a durable subscription",
		"SUBSCRIBE id:1 destination:news::lab.admin":                             "kept for another use",
		"SUBSCRIBE id:1 destination:q.error-topic.typo":                          "no subscription",
		"SEND destination:news::typo":                                            "no subscription",
		"UNSUBSCRIBE id:1 durable-subscription-name:busy":                        "still has a consumer",
	} {
		connectAs(t, s, "c").say(text).isRefused(phrase)
	}
	connectAs(t, s, "c").do("UNSUBSCRIBE id:1 durable-subscription-name:plain", "SUBSCRIBE id:1 destination:c.plain").
		hear("MESSAGE |kept")
}

func TestStalledSubscribersCannotGrowTheBrokerPastItsLimit(t *testing.T) {
	const limit = 100_000
	s := startServer(t, t.TempDir(), func(l *Limits) { l.StoredBytes = limit })
	stalled := connect(t, s).do("SUBSCRIBE id:1 destination:/topic/news ack:client",
		"SUBSCRIBE id:2 destination:/topic/news ack:client")
	connect(t, s).do("SUBSCRIBE id:1 destination:news::away", "UNSUBSCRIBE id:1")
	send := "SEND destination:/topic/news |" + strings.Repeat("x", 13_000)
	connect(t, s).do(send, send).say(send).isRefused("stored bytes limit") // One copy would fit, and three do not.
	connect(t, s).do("BEGIN transaction:t", strings.Replace(send, "|", "transaction:t |", 1)).say("COMMIT transaction:t").
		isRefused("stored bytes limit")

	for f := stalled.say("DISCONNECT receipt:r"); ; {
		if _, err := f.reader.Read(); err != nil {
			break
		}
	}
	connect(t, s).do(send, send, send, send, send)
}

func TestUnreadListingsAreBounded(t *testing.T) {
	const depth = 20_000
	s := startServer(t, t.TempDir(), func(l *Limits) { l.Listed = 10 * depth })
	sender := connect(t, s)
	sender.say(strings.Split(strings.Repeat("SEND destination:q |"+strings.Repeat("x", 1000)+"\n", depth),
		"\n")[:depth]...).do("SEND destination:other |1")
	browse := func(p peer, count int) {
		for i := range count {
			p.say(fmt.Sprintf("SUBSCRIBE id:%d destination:q browser:true", i))
		}
	}
	awaitListed := func(want int) {
		for end := time.Now().
			Add(time.Minute); inLoop(s, func() int { return s.listed }) != want; time.Sleep(time.Millisecond) {
			if time.Now().After(end) {
				t.Fatalf("the unread listings never held %d messages", want)
			}
		}
	}
	hog := connect(t, s)
	browse(hog, 200)
	awaitListed(s.Limits.Listings * depth)

	other := connect(t, s)
	for i := range 3 * s.Limits.Listings {
		other.say(fmt.Sprintf("SUBSCRIBE id:%d destination:other browser:true", i)).hear("MESSAGE |1")
		other.hear("MESSAGE browser:end")
	}
	second := connect(t, s)
	awaitListed(s.Limits.Listings * depth)
	browse(second, 2)
	awaitListed(10 * depth)
	connect(t, s).say("SUBSCRIBE id:1 destination:q browser:true").isRefused("listing limit")
	_, _ = hog.socket.Close(), second.socket.Close()
	awaitListed(0)
}
