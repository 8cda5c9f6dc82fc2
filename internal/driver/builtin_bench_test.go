package driver

import (
	"testing"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/server"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/remote"
)

// One worker and the built-in broker in one process, so that -cpuprofile shows both.
func BenchmarkReceiveAndCommit(b *testing.B) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	running, err := server.Start(server.Config{Dir: b.TempDir(), Limits: server.DefaultLimits()})
	check(err)
	defer running.Kill()
	broker, err := Connect(b.Context(), remote.Loopback(running.Port(), "", ""), policy.Naming{})
	check(err)
	defer broker.Close()
	session := messaging.NewSession(broker, func(event.Event) {}, messaging.Options{})
	check(session.Produce(b.Context(), "q", func(yield func(messaging.Message) bool) {
		for n := 0; n < b.N && yield(messaging.NewMessage(messaging.Content{Body: []byte("hello")})); {
			n++
		}
	}, func(messaging.Message) event.Declared { return event.Send{} }))
	b.ResetTimer()
	for range b.N {
		d, err := session.Receive(b.Context(), messaging.ReceiveOptions{Queue: "q", Timeout: time.Minute, Prefetch: true})
		check(err)
		check(session.Succeed(d))
	}
}
