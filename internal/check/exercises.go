package check

import (
	"context"
	"slices"

	"acklab/internal/exit"
	"acklab/internal/order"
)

// Exercise is one function that a student writes, and how it is judged.
type Exercise struct {
	Station, Part string
	File          string // under exercises/ and solutions/
	Scenario      string
	Promise       string // the invariants, in a sentence

	failsWork bool // one more trial has a passing fault
	play      func(context.Context, *trial) error
}

// The parts of the dead-letters exercise.
const (
	MainPart   = "main"
	ReplayPart = "replay"
)

// Exercises lists them all.
func Exercises() []Exercise {
	return []Exercise{
		{
			"dead-letters", MainPart, "deadletters/worker.go", order.Retry,
			"every valid order is shipped, and the invalid one ends in the DLQ unshipped", true, playDeadLetters,
		},
		{
			"dead-letters", ReplayPart, "deadletters/replay.go", order.Retry,
			"each dead letter becomes exactly one valid order, and leaves the DLQ", false, playReplay,
		},
		{
			"ack-modes", MainPart, "ackmodes/batch.go", order.Retry,
			"every good order is shipped and acknowledged, and the failed one ends in the DLQ", true, playBatch,
		},
		{
			"persistence", MainPart, "persistence/options.go", order.Acknowledgement,
			"the order outlives the broker, and the quote goes first, skips the disk and expires", false, playPersistence,
		},
		{
			"redelivery-delay", MainPart, "redeliverydelay/policy.go", order.Acknowledgement,
			"an order outlasts the outage and a crash, within the limits", false, playOutage,
		},
		{
			"once-only", MainPart, "onceonly/worker.go", order.OnceOnly,
			"every good order is charged exactly once, and the declined one is reported", false, playOnceOnly,
		},
	}
}

// Find returns a station's exercise.
func Find(station, part string) (Exercise, error) {
	all := Exercises()
	if i := slices.IndexFunc(all, func(e Exercise) bool { return e.Station == station && e.Part == part }); i >= 0 {
		return all[i], nil
	}
	if part != MainPart {
		return Exercise{}, exit.Errorf(exit.Usage, "Only dead-letters has a second part. Leave out --part.")
	}
	return Exercise{}, exit.Errorf(exit.Usage, "%s has no exercise. Try `lab check dead-letters`.", station)
}
