package artemis

import (
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"slices"

	"acklab/internal/messaging"
)

// snapshot is the ready messages of a queue at one time. A filter is known to pick one of them alone
// only when all have been seen, so a transfer takes a snapshot before it decides anything.
type snapshot struct {
	spool
	messaging.Scanned
	marks   map[uint64]int32  // how many messages each timestamp and mark would pick, by their hash
	moments map[int64]int32   // how many browsed messages have each timestamp
	numbers map[int64][]int64 // the broker's IDs of those, in order, where some are twins
	passed  map[int64]int     // how many of those next has returned
}

func (s *source) snapshot(ctx context.Context, options messaging.ScanOptions) (taken *snapshot, err error) {
	const mostInMemory = 4 << 20
	taken = &snapshot{
		spool: spool{onDisk: s.size > mostInMemory || s.Visible > batchMessages},
		marks: map[uint64]int32{}, moments: map[int64]int32{}, numbers: map[int64][]int64{}, passed: map[int64]int{},
	}
	before, err := s.activity(ctx)
	if err != nil {
		return taken, err
	}
	options.Headers = nil // Twins may be among those that a hint leaves out.
	crowded, listed := map[int64]bool{}, map[int64]bool{}
	taken.Scanned, err = s.scan(ctx, options, func(e entry) error {
		if s.Scheduled+s.Delivering > 0 && e.Mark == bareMark { // Its twin may be one that is not ready.
			e.Mark = ""
		}
		if taken.count(e) {
			crowded[e.Timestamp] = true
		}
		if e.Number == 0 {
			taken.moments[e.Timestamp]++
		} else if len(listed) <= 2*mostLeftOut {
			listed[e.Number] = true
		}
		return taken.add(e)
	})
	maps.DeleteFunc(crowded, func(moment int64, _ bool) bool { return taken.moments[moment] == 0 })
	if err != nil || len(crowded) == 0 {
		return taken, err
	}
	return taken, s.numberTwins(ctx, taken, slices.Sorted(maps.Keys(crowded)), listed, before)
}

// count reports whether the message has a twin, or makes one of another.
func (s *snapshot) count(e entry) (crowded bool) {
	s.marks[markKey(e.Timestamp, e.Mark)]++
	if e.markedByUserID() {
		s.marks[markKey(e.Timestamp, userIDIs)]++
	}
	bare := entry{Timestamp: e.Timestamp, Mark: bareMark}
	return s.isTwin(e) || (s.marks[markKey(e.Timestamp, bareMark)] > 0 && s.isTwin(bare))
}

func (s *snapshot) isTwin(e entry) bool {
	return e.Mark == "" || s.marks[markKey(e.Timestamp, e.Mark)] > 1 || s.marks[markKey(e.Timestamp, "")] > 0 ||
		(e.Mark == bareMark && s.marks[markKey(e.Timestamp, userIDIs)] > 0)
}

// numberTwins finds the broker's IDs of browsed messages, by their order among those with the same timestamp.
// That holds only if none has left or come meanwhile; otherwise they get none.
func (s *source) numberTwins(
	ctx context.Context, taken *snapshot, moments []int64, listed map[int64]bool, before activity,
) error {
	const momentsInAFilter = 400
	for chunk := range slices.Chunk(moments, momentsInAFilter) {
		entries := make([]*entry, len(chunk))
		for i, moment := range chunk {
			entries[i] = &entry{Timestamp: moment}
		}
		if err := s.eachRow(ctx, filterFor(entries), func(r row) error {
			if moment, number := r.number("timestamp"), r.number("messageID"); !listed[number] {
				taken.numbers[moment] = append(taken.numbers[moment], number)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	after, err := s.activity(ctx)
	maps.DeleteFunc(taken.numbers, func(moment int64, numbers []int64) bool {
		return after != before || len(numbers) != int(taken.moments[moment])
	})
	return err
}

var errUnnumbered = errors.New(
	"no filter tells it from another message, and the queue changed while it was read; run this again")

// next returns nil at the end.
func (s *snapshot) next() (*entry, error) {
	if err := s.advance(); err != nil || s.head == nil {
		return nil, err
	}
	e := s.head
	e.Twin = s.isTwin(*e)
	if numbers := s.numbers[e.Timestamp]; numbers != nil && e.Number == 0 {
		e.Number = numbers[s.passed[e.Timestamp]]
		s.passed[e.Timestamp]++
	}
	return e, nil
}

var markSeed = maphash.MakeSeed()

// markKey may be the same for two marks, which only makes twins of their messages.
func markKey(timestamp int64, mark string) uint64 {
	return maphash.String(markSeed, mark) + uint64(timestamp)
}
