package artemis

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

// eachRow lists the ready messages that pass a filter, in delivery order. It reaches any depth with no change of
// settings, but slowly: Artemis starts each page from the queue's head, and answers in Java's serialisation.
func (s *source) eachRow(ctx context.Context, filter string, visit func(row) error) error {
	// Artemis copies its answer about until a row takes over 100 KB, beside messages that may fill half of its heap.
	const heapPerRow = 300 << 10
	size := min(max(200, s.globalMax/heapPerRow), 1500)
	for page := 1; ; page++ {
		var answer rawAnswer
		browse := operation("queue."+s.queue, "browse", page, size, filter)
		if err := s.manage(ctx, browse.into(&answer).slowly()); err != nil {
			return s.explainListing(err)
		}
		composites := quotedIn(answer)
		composites = composites[min(1, len(composites)):] // The first is the name of their class.
		for _, composite := range composites {
			r, err := rowOfComposite(composite)
			if err != nil {
				return managementError{"browse", "its answer cannot be read (" + err.Error() + ")"}
			}
			if err := visit(r); err != nil {
				return err
			}
		}
		if len(composites) < size {
			return nil
		}
	}
}

// quotedIn lists the strings of JSON that has no escaped quote, as with Base64. It is far quicker than decoding.
func quotedIn(document []byte) (texts [][]byte) {
	parts := bytes.Split(document, []byte{'"'})
	for i := 1; i < len(parts); i += 2 {
		texts = append(texts, parts[i])
	}
	return texts
}

func (s *source) explainListing(err error) error {
	if !isAnswer(err) || isMissingQueue(err) {
		return err
	}
	return fmt.Errorf("Artemis cannot list %s, as when a core client has sent a text message with no text in it. "+
		"Nothing was changed; take that message off with a core client. %w", s.queue, err)
}

// listAsJSON is the quick listing. Artemis ends it after management-browse-page-size messages, matching or not.
func (a *dialect) listAsJSON(ctx context.Context, queue, filter string) ([]entry, error) {
	var listed []jsonEntry
	err := a.manage(ctx, operation("queue."+queue, "listMessagesAsJSON", filter).intoEmbedded(&listed).slowly())
	return entriesOf(listed), err
}

// jsonEntry keeps only the converted message, since a deep queue's rows would take several times the memory.
type jsonEntry struct{ entry }

func (e *jsonEntry) UnmarshalJSON(data []byte) error {
	var values map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&values)
	e.entry = rowOfJSON(values).entry()
	return err
}

func entriesOf(listed []jsonEntry) []entry {
	entries := make([]entry, len(listed))
	for i := range listed {
		entries[i] = listed[i].entry
	}
	return entries
}

// sliceSize is how many messages are listed as JSON at once, and so bounds lab's memory and the broker's.
const sliceSize = 10_000

// sliceFilter picks one part of the messages. Artemis's listing has no offset, but a timestamp can
// deal a message to a part: by a prime first, or a producer with a steady beat would fill just one.
func sliceFilter(part, parts int) string {
	if parts == 1 {
		return ""
	}
	return fmt.Sprintf("AMQTimestamp %% 1009 %% %d = %d", parts, part)
}

// eachAsJSON visits about so many ready messages, in delivery order, once all are listed.
func (a *dialect) eachAsJSON(ctx context.Context, queue string, expected int, visit func(entry) error) error {
	parts := max(1, (expected+sliceSize-1)/sliceSize)
	var spools []*spool
	for part := range parts {
		entries, err := a.listAsJSON(ctx, queue, sliceFilter(part, parts))
		slice := &spool{onDisk: part < parts-1}
		defer slice.close()
		for i := 0; err == nil && i < len(entries); i++ {
			err = slice.add(entries[i])
		}
		if err = cmp.Or(err, ctx.Err(), slice.advance()); err != nil {
			return err
		}
		spools = append(spools, slice)
	}
	for {
		if spools = slices.DeleteFunc(spools, func(s *spool) bool { return s.head == nil }); len(spools) == 0 {
			return nil
		}
		first := slices.MinFunc(spools, func(x, y *spool) int { // By priority, then by arrival.
			return cmp.Or(cmp.Compare(y.head.Priority, x.head.Priority), cmp.Compare(x.head.Number, y.head.Number))
		})
		if err := cmp.Or(visit(*first.head), first.advance()); err != nil {
			return err
		}
	}
}

// eachListed visits the ready messages without their bodies.
func (s *source) eachListed(ctx context.Context, visit func(entry) error) error {
	if s.settings.ManagementBrowsePageSize >= s.Total()+sliceSize { // There is room for what comes meanwhile.
		return s.eachAsJSON(ctx, s.queue, s.Visible, visit)
	}
	return s.eachRow(ctx, "", func(r row) error { return visit(r.entry()) })
}
