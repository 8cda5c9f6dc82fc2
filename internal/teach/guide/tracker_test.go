package guide

import (
	"os"
	"testing"
	"time"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/teach/course"
)

func TestARunIsRememberedThoughNoPageAskedBeforeTheCleanUp(t *testing.T) {
	builtin, err := course.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	tracked := &tracker{home: home.Home(t.TempDir()), course: builtin}
	lane := order.Lane{Namespace: "hello", Scenario: order.Acknowledgement}
	log := evidence.Record(tracked.home, lane, evidence.Produce, true, t.Errorf)
	log.Add(event.Of(event.Send{}))
	log.Close()
	go tracked.follow(t.Context())
	hasRead := func() bool {
		tracked.mu.Lock()
		defer tracked.mu.Unlock()
		return len(tracked.known.Runs) > 0
	}
	for end := time.Now().Add(time.Minute); !hasRead() && time.Now().Before(end); {
		time.Sleep(10 * time.Millisecond)
	}
	if err := os.RemoveAll(tracked.home.NamespaceDir("hello")); err != nil {
		t.Fatal(err)
	}
	if known, _, err := tracked.current(); err != nil || len(known.Runs) != 1 {
		t.Errorf("%d runs are known: %v", len(known.Runs), err)
	}
}
