package store

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/queue"
)

func open(t *testing.T, path string) (*Store, queue.Snapshot) {
	t.Helper()
	s, snapshot, err := Open(path)
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s, snapshot
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEverythingComesBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "what? #1 é.db")
	s, first := open(t, path)
	m := &queue.Message{
		Content: queue.Content{
			Headers: []string{"k", "", "\xff", "a\nb"}, Body: []byte{0, 1}, Persistent: true, Priority: 7,
			Sent: time.UnixMilli(5),
		},
		ID: first.NextID, Queue: "q", Expires: time.UnixMilli(6), From: "p", OriginID: 3, State: queue.Ready,
	}
	overrides := map[policy.Scope]policy.Overrides{"lab.n.*.orders": {DelayMs: new(int64(0))}}
	check(t, s.Write(queue.Writes{
		Added: []*queue.Message{m}, Queues: map[string]bool{"q": true}, Topics: map[string]string{"q": "t"},
		Overrides: overrides,
	}))
	m.State, m.Failures, m.Due = queue.Scheduled, 2, time.UnixMilli(7)
	check(t, s.Write(queue.Writes{Changed: []*queue.Message{m}}))
	check(t, s.Close())

	_, second := open(t, path)
	want := queue.Snapshot{
		Queues: []string{"q"}, Topics: map[string]string{"q": "t"}, Overrides: overrides, Messages: []*queue.Message{m},
		NextID: first.NextID + idsPerStart,
	}
	if !reflect.DeepEqual(second, want) {
		t.Fatalf("got %+v with %+v", second, second.Messages[0])
	}
}

func TestEveryCommitIsSynced(t *testing.T) {
	s, _ := open(t, filepath.Join(t.TempDir(), "db"))
	const extra, on = 3, 1
	for pragma, want := range map[string]int{"synchronous": extra, "fullfsync": on} {
		var got int
		check(t, s.db.QueryRow("PRAGMA "+pragma).Scan(&got))
		if got != want {
			t.Errorf("%s is %d", pragma, got)
		}
	}
}

func TestOpenWaitsForABrokerThatIsStillDying(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	dying, _ := open(t, path)
	time.AfterFunc(200*time.Millisecond, func() { _ = dying.Close() })
	open(t, path)
}

func TestADamagedFileIsNamedAndLeftUntouched(t *testing.T) {
	sound := filepath.Join(t.TempDir(), "db")
	s, _ := open(t, sound)
	check(t, s.Write(queue.Writes{Added: []*queue.Message{{ID: 1, Content: queue.Content{Body: make([]byte, 100_000)}}}}))
	check(t, s.Close())
	whole, err := os.ReadFile(sound)
	check(t, err)
	open(t, sound) // Its log is now what a crash would leave.
	log, err := os.ReadFile(sound + "-wal")
	check(t, err)
	for name, content := range map[string][]byte{
		"emptied": {}, "cut in a page": whole[:len(whole)-100], "cut at a page": whole[:len(whole)-8192],
		"overwritten": bytes.Repeat([]byte("x"), 8192),
		"zeroed":      append(bytes.Clone(whole[:8192]), make([]byte, len(whole)-8192)...),
	} {
		for _, log := range [][]byte{nil, log} {
			path := filepath.Join(t.TempDir(), "db")
			check(t, os.WriteFile(path, content, 0o600))
			check(t, os.WriteFile(path+"-wal", log, 0o600))
			if _, _, err := Open(path); err == nil || !strings.Contains(err.Error(), path+" is damaged") {
				t.Errorf("%s: %v", name, err)
			}
			after, _ := os.ReadFile(path)
			if logAfter, _ := os.ReadFile(path + "-wal"); !bytes.Equal(after, content) || !bytes.Equal(logAfter, log) {
				t.Errorf("%s: the files changed", name)
			}
		}
	}
}

func TestAWriteThatDoesNotFitChangesNothing(t *testing.T) {
	s, _ := open(t, filepath.Join(t.TempDir(), "db"))
	check(t, s.Write(queue.Writes{Added: []*queue.Message{{ID: 1}}}))
	_, err := s.db.Exec("PRAGMA max_page_count = 20")
	check(t, err)
	big := &queue.Message{ID: 3, Content: queue.Content{Body: make([]byte, 1<<20)}}
	if s.Write(queue.Writes{Added: []*queue.Message{{ID: 2}, big}, Removed: []int64{1}}) == nil {
		t.Fatal("the write fitted")
	}
	if snapshot, err := s.load(); err != nil || len(snapshot.Messages) != 1 || snapshot.Messages[0].ID != 1 {
		t.Fatalf("got %+v, %v", snapshot, err)
	}
}

func TestASecondBrokerAndANewerFormatAreRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	s, _ := open(t, path)
	defer func(usual time.Duration) { lockWait = usual }(lockWait)
	lockWait = 0
	if _, _, err := Open(path); err == nil || !strings.Contains(err.Error(), "in use by another program") {
		t.Fatal(err)
	}
	_, err := s.db.Exec("PRAGMA user_version = 99")
	check(t, err)
	check(t, s.Close())
	if _, _, err := Open(path); err == nil || !strings.Contains(err.Error(), "format 99") {
		t.Fatal(err)
	}
}
