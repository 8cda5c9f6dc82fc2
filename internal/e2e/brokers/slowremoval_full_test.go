//go:build full

package brokers_test

import (
	"bytes"
	"sync/atomic"
	"testing"
	"time"

	"acklab/internal/e2e"
	"acklab/internal/platform/proxy"
	"acklab/internal/shop/order"
)

// The relay stands for Artemis's network thread, which reads no heart-beat while it destroys a queue.
func TestClearOutwaitsTheRemovalOfADeepQueue(t *testing.T) {
	t.Parallel()
	const silence = 8 * time.Second // With one-second heart-beats, Artemis drops a silent client within seven.
	l := e2e.OnShared(t, "artemis")
	l.OK("s05 produce --count 5000")
	destruction := []byte(`["` + l.Lane(order.Acknowledgement).Queue(order.Orders) + `",true,true]`)
	var held atomic.Bool
	front := l.Endpoint()
	relay, err := proxy.Open(front.Host, func() proxy.Filter {
		return func(_ proxy.Direction, written []byte) proxy.Verdict {
			if bytes.Contains(written, destruction) {
				held.Store(true)
				time.Sleep(silence)
			}
			return proxy.Pass
		}
	})
	e2e.Must(t, err)
	t.Cleanup(relay.Close)
	front.Host = relay.Address()

	l.With("LAB_BROKER="+front.URLWithLogin(), "LAB_HEARTBEAT=1s").OK("clear --force", "CLEARED messages=5000")
	if !held.Load() {
		t.Fatal("the relay saw no request to destroy the queue")
	}
	l.OK("clear", "CLEARED messages=0 existed=false")
}
