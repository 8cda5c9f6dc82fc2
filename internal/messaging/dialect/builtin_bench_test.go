package dialect

import (
	"testing"
	"time"

	"acklab/internal/broker/server"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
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
	broker, err := Connect(b.Context(), stomp.Loopback(running.Port(), "", ""))
	check(err)
	defer broker.Close()
	session := messaging.NewSession(broker, func(event.Event) {}, messaging.Options{})
	check(session.Produce(b.Context(), "q", func(yield func(messaging.Message) bool) {
		for n := 0; n < b.N && yield(messaging.NewMessage(order.New("id", n, order.Standard))); {
			n++
		}
	}))
	b.ResetTimer()
	for range b.N {
		d, err := session.Receive(b.Context(), messaging.Want{Queue: "q", Timeout: time.Minute, More: true})
		check(err)
		check(session.Succeed(d))
	}
}
