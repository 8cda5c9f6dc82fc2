package trace

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"acklab/internal/event"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func at(second int64) Record {
	return Record{Time: time.Unix(second, 0), Kind: Delivered, Queue: "app.in", Attempt: 1, MessageID: "ID:1"}
}

func readAll(t *testing.T, r *Reader) (records []Record) {
	t.Helper()
	must(t, r.Read(func(record Record) { records = append(records, record) }))
	return records
}

func write(dir string, records ...Record) {
	w := Writer{Dir: dir, QueuePrefix: "app."}
	defer w.Close()
	w.Add(records...)
}

func appendText(t *testing.T, dir, text string) {
	t.Helper()
	file, err := os.OpenFile(pathOf(dir, 1), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	_, err = file.WriteString(text)
	must(t, err)
	must(t, file.Close())
}

func TestAnyTextComesBackAndOnlyFromTheQueuesAskedFor(t *testing.T) {
	dir := t.TempDir()
	odd, other, outside := at(1), at(2), at(3)
	odd.Subject, odd.Detail, odd.Expires = event.Subject{BusinessID: "a \"b\"\\\n\r%d", Order: "żółć\xff\x1b"}, " ", 12
	other.Queue, outside.Queue = "app.other", "private"
	write(dir, odd, other, outside)
	reader := &Reader{Dir: dir, QueuePrefix: "app.in"}
	if got := readAll(t, reader); !slices.Equal(got, []Record{odd}) {
		t.Fatalf("%+v", got)
	}
	for second := range int64(2 * keptFiles) { // Each is a restart.
		write(dir, at(second))
		if got := readAll(t, reader); !slices.Equal(got, []Record{at(second)}) {
			t.Fatalf("%+v", got)
		}
	}
	fresh := &Reader{Dir: dir}
	if got := readAll(t, fresh); len(got) != 2+2*keptFiles || !fresh.WholeSince(time.Time{}) {
		t.Fatalf("%+v", got)
	}
}

func TestTheTraceIsBoundedAndKnowsWhatItLost(t *testing.T) {
	dir := t.TempDir()
	write(dir, at(0))
	behind := &Reader{Dir: dir, QueuePrefix: "app.none"}
	readAll(t, behind)
	var records []Record
	for second := range int64(keptFiles + 2) {
		full := at(second + 1)
		full.Queue, full.Detail = "app.big", strings.Repeat("x", fileBytes)
		records = append(records, at(second+1), full)
	}
	write(dir, records...)
	if numbers, _ := fileNumbers(dir); len(numbers) != keptFiles {
		t.Fatalf("files %v", numbers)
	}
	for _, reader := range []*Reader{behind, {Dir: dir, QueuePrefix: "app.none"}} {
		readAll(t, reader)
		if reader.WholeSince(time.Unix(2, 0)) || !reader.WholeSince(time.Unix(3, 0)) {
			t.Errorf("whole since %v", reader.whole.Unix())
		}
	}
}

func TestATornLineIsAHoleOnceNobodyCanFinishIt(t *testing.T) {
	dir := t.TempDir()
	write(dir, at(1))
	appendText(t, dir, `2000000 acknowledged 1 0 "ap`)
	reader := &Reader{Dir: dir, QueuePrefix: "app.in"}
	if got := readAll(t, reader); len(got) != 1 || !reader.WholeSince(time.Unix(1, 0)) {
		t.Fatalf("%+v", got)
	}
	write(dir, at(3))
	if got := readAll(t, reader); len(got) != 1 || reader.WholeSince(time.Unix(1, 0)) ||
		!reader.WholeSince(time.Unix(3, 0)) {
		t.Fatalf("%+v", got)
	}
}

func TestAFailedWriteLeavesAHole(t *testing.T) {
	w := &Writer{Dir: t.TempDir()}
	defer w.Close()
	w.Add(at(1))
	must(t, w.file.Close())
	w.Add(at(2))
	w.Add(at(3))
	reader := &Reader{Dir: w.Dir}
	if got := readAll(t, reader); !slices.Equal(got, []Record{at(1), at(3)}) || reader.WholeSince(time.Unix(2, 0)) {
		t.Fatalf("%+v", got)
	}
}

func TestANewerTraceIsRefused(t *testing.T) {
	dir := t.TempDir()
	write(dir, at(1))
	appendText(t, dir, "acklab-trace 2\n")
	if err := (&Reader{Dir: dir}).Read(func(Record) {}); err == nil || !strings.Contains(err.Error(), "newer lab") {
		t.Fatal(err)
	}
}
