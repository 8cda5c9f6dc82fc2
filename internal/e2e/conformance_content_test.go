package e2e

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/stomp"
)

// unchanged checks that a message is still what its sender wrote.
func (s subject) unchanged(got, sent messaging.Message) {
	s.Helper()
	if !bytes.Equal(got.Body, sent.Body) {
		s.Errorf("sent %d bytes %.40q, got %d bytes %.40q", len(sent.Body), sent.Body, len(got.Body), got.Body)
	}
	if !maps.Equal(got.Headers, sent.Headers) {
		s.Errorf("sent the headers %.60q, got %.60q", sent.Headers, got.Headers)
	}
	same(s, "JMSMessageID", got.ID, sent.ID)
	same(s, "Persistent", got.Persistent, sent.Persistent)
	same(s, "Priority", got.Priority, sent.Priority)
	same(s, "Expires", got.Expires.UnixMilli(), sent.Expires.UnixMilli())
	same(s, "Text", got.Text, sent.Text)
}

func TestConformanceContentSurvivesTheWayToTheDLQ(t *testing.T) {
	noise := make([]byte, 4<<20)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(noise)
	for name, edit := range map[string]func(*messaging.Message){
		"4 MiB":          func(m *messaging.Message) { m.Body = noise },
		"long text":      func(m *messaging.Message) { m.Body, m.Text = bytes.Repeat([]byte("é."), 1<<19), true },
		"binary":         func(m *messaging.Message) { m.Body = []byte("\x00\n\n\xff\xfe\r\n\x00") },
		"empty":          func(m *messaging.Message) { m.Body = nil },
		"text":           func(m *messaging.Message) { m.Body, m.Text = []byte("\nżółć 注文 📦\n"), true },
		"non-persistent": func(m *messaging.Message) { m.Persistent, m.Priority = false, 0 },
		"odd headers": func(m *messaging.Message) {
			maps.Copy(m.Headers, map[string]string{
				"escapes": "a:b\\c\nd\re\\n", "unicode": "żółć 注文 📦", "spaces": "  a  b  ", "empty": "", "number": "007",
				"long": strings.Repeat("x", 4000), "odd: name": "1", "correlation-id": "c-1", "type": "order",
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachDialect(t, func(s subject) {
				s.setPolicy(retries(2, 0))
				out := s.outgoing("a")
				edit(&out.Message)
				s.put(out)
				s.awaitCounts(s.orders, messaging.Counts{Visible: 1})
				listed := s.list(s.orders, messaging.ReadyBodies).Ready
				s.lists(listed, "a")
				s.unchanged(listed[0].Message, out.Message)
				for attempt := 1; attempt <= 2; attempt++ {
					d := s.expect("a", attempt)
					s.unchanged(d.Message, out.Message)
					s.fail(d)
				}
				letter := s.expectFrom(messaging.Want{Queue: s.dlq}, "a", 1)
				s.unchanged(letter.Message, out.Message)
				s.commit(letter)
			})
		})
	}
}

// dialRaw is another STOMP client, which knows nothing of lab.
func (l lab) dialRaw() *stomp.Conn {
	l.Helper()
	conn, err := stomp.Dial(l.ctx(), l.endpoint())
	must(l.T, err)
	l.Cleanup(conn.Close)
	return conn
}

func TestConformanceAForeignMessageHasAStableID(t *testing.T) {
	eachDialect(t, func(s subject) {
		s.setPolicy(retries(2, 0))
		conn := s.dialRaw()
		for _, id := range []string{"a", "b"} {
			must(s.T, conn.Do(frame.New(frame.SEND, frame.Destination, s.orders, order.BusinessID, id)))
		}
		s.awaitCounts(s.orders, messaging.Counts{Visible: 2})
		listed := s.list(s.orders, messaging.ReadyHeaders).Ready
		s.lists(listed, "a", "b")
		id := listed[0].ID
		if id == "" || id == listed[1].ID {
			s.Fatalf("the IDs are %q and %q", id, listed[1].ID)
		}
		same(s, "Persistent by default", listed[0].Persistent, false)
		same(s, "Priority by default", listed[0].Priority, messaging.DefaultPriority)
		same(s, "ID with bodies", s.list(s.orders, messaging.ReadyBodies).Ready[0].ID, id)
		for attempt := 1; attempt <= 2; attempt++ {
			d := s.expect("a", attempt)
			same(s, "delivered ID", d.ID, id)
			s.fail(d)
		}
		s.awaitCounts(s.dlq, messaging.Counts{Visible: 1})
		same(s, "listed dead letter's ID", s.list(s.dlq, messaging.ReadyHeaders).Ready[0].ID, id)
		same(s, "dead letter's ID", s.receive(messaging.Want{Queue: s.dlq}).ID, id)
	})
}
