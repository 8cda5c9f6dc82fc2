package evidence

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/shop/order"
)

// logEnds is how much of a long log's start, and of its end, SentBefore reads.
const logEnds = 16 << 10

// SentBefore returns a test of whether the lane's logs have a business ID.
// It reads only the ends of a long log, so that a long history costs no time: produce numbers its orders from 1, so the
// last of them tells of all the others.
func SentBefore(h home.Home, lane order.Lane) func(businessID string) bool {
	seen, highest := map[string]bool{}, map[string]int{}
	dir := logDir(h, lane.Namespace)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if !isLogOf(file, Produce, Consume, Replay, Place, Relay) {
			continue
		}
		events, long := readEnds(filepath.Join(dir, file.Name()))
		if len(events) == 0 || event.As[event.LogStart](events[0]).Scenario != lane.Scenario {
			continue
		}
		for _, e := range events {
			if id := e.Get(event.BusinessIDKey); !e.Is(event.DryRun{}, event.Rollback{}) {
				seen[id] = true
				if stem, number := splitNumber(id); long && isLogOf(file, Produce) {
					highest[stem] = max(highest[stem], number)
				}
			}
		}
	}
	return func(businessID string) bool {
		stem, number := splitNumber(businessID)
		return seen[businessID] || (number > 0 && number <= highest[stem])
	}
}

func splitNumber(businessID string) (stem string, number int) {
	dash := strings.LastIndexByte(businessID, '-') + 1
	number, _ = strconv.Atoi(businessID[dash:])
	if strconv.Itoa(number) != businessID[dash:] {
		return "", 0
	}
	return businessID[:dash], number
}

// readEnds passes over what it cannot read, since only a note depends on it.
func readEnds(path string) (events []event.Event, long bool) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	long = size > 2*logEnds
	text, _ := io.ReadAll(io.MultiReader(io.NewSectionReader(file, 0, logEnds),
		io.NewSectionReader(file, max(logEnds, size-logEnds), logEnds)))
	if long {
		text = slices.Insert(text, logEnds, '\n')
	}
	for line := range bytes.Lines(text) {
		if e := (event.Event{}); e.UnmarshalJSON(line) == nil {
			events = append(events, e)
		}
	}
	return events, long
}
