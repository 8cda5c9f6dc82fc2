package drivertest

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

// unchanged checks that a message is still what its sender wrote.
func (s Fixture) unchanged(got, sent messaging.Message) {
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

func contentSurvivesTheWayToTheDLQ(s Fixture) {
	noise := make([]byte, 4<<20)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(noise)
	for name, edit := range map[string]func(*messaging.Message){
		"4 MiB":          func(m *messaging.Message) { m.Body, m.Text = noise, false },
		"long text":      func(m *messaging.Message) { m.Body, m.Text = bytes.Repeat([]byte("é."), 1<<19), true },
		"binary":         func(m *messaging.Message) { m.Body, m.Text = []byte("\x00\n\n\xff\xfe\r\n\x00"), false },
		"empty":          func(m *messaging.Message) { m.Body, m.Text = nil, false },
		"text":           func(m *messaging.Message) { m.Body, m.Text = []byte("\nżółć 注文 📦\n"), true },
		"non-persistent": func(m *messaging.Message) { m.Persistent, m.Priority = false, 0 },
		"odd headers": func(m *messaging.Message) {
			maps.Copy(m.Headers, map[string]string{
				"escapes": "a:b\\c\nd\re\\n", "unicode": "żółć 注文 📦", "spaces": "  a  b  ", "empty": "", "number": "007",
				"long": strings.Repeat("x", 4000), "odd: name": "1", "correlation-id": "c-1", "type": "order",
				messaging.GroupHeader: "g:1",
			})
		},
	} {
		s.each(name, func(s Fixture) {
			s.SetPolicy(Retries(2, 0))
			out := s.outgoing("a")
			edit(&out.Message)
			s.put(out)
			s.AwaitCounts(s.Queue, messaging.Counts{Visible: 1})
			listed := s.List(s.Queue, messaging.ReadyBodies).Ready
			s.lists(listed, "a")
			s.unchanged(listed[0].Message, out.Message)
			for attempt := 1; attempt <= 2; attempt++ {
				d := s.Expect("a", attempt)
				s.unchanged(d.Message, out.Message)
				s.rollback(d)
			}
			letter := s.expectFrom(messaging.ReceiveOptions{Queue: s.DLQ}, "a", 1)
			s.unchanged(letter.Message, out.Message)
			s.Commit(letter)
		})
	}
}

func aForeignMessageHasAStableID(s Fixture) {
	s.SetPolicy(Retries(2, 0))
	conn, err := stomp.Dial(s.Context(), s.Endpoint())
	must(s.T, err)
	defer conn.Close()
	for _, id := range []string{"a", "b"} {
		must(s.T, conn.Do(frame.New(frame.SEND, frame.Destination, s.Queue, event.BusinessIDKey, id)))
	}
	s.AwaitCounts(s.Queue, messaging.Counts{Visible: 2})
	listed := s.List(s.Queue, messaging.ReadyHeaders).Ready
	s.lists(listed, "a", "b")
	id := listed[0].ID
	if id == "" || id == listed[1].ID {
		s.Fatalf("the IDs are %q and %q", id, listed[1].ID)
	}
	same(s, "Persistent by default", listed[0].Persistent, false)
	same(s, "Priority by default", listed[0].Priority, messaging.DefaultPriority)
	same(s, "ID with bodies", s.List(s.Queue, messaging.ReadyBodies).Ready[0].ID, id)
	for attempt := 1; attempt <= 2; attempt++ {
		d := s.Expect("a", attempt)
		same(s, "delivered ID", d.ID, id)
		s.rollback(d)
	}
	s.AwaitCounts(s.DLQ, messaging.Counts{Visible: 1})
	same(s, "listed dead letter's ID", s.List(s.DLQ, messaging.ReadyHeaders).Ready[0].ID, id)
	same(s, "dead letter's ID", s.Receive(messaging.ReceiveOptions{Queue: s.DLQ}).ID, id)
}
