package transcript

import (
	"context"
	"fmt"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
)

// Suite replays several transcripts, and reports each.
type Suite struct {
	Runner
	Emit        event.Sink
	Narrate     func(text string) // takes each failure's explanation
	MustPassOne bool              // even if no transcript lacked a need
}

// Replay returns the cases so far with any error.
func (s Suite) Replay(ctx context.Context, sources []Source) (cases []Case, err error) {
	var counts event.Run
	lacking := false
	for _, source := range sources {
		outcome, err := s.Run(ctx, source)
		cases = append(cases, outcome.Case(err))
		if err != nil {
			return cases, err
		}
		s.report(outcome, &counts)
		lacking = lacking || outcome.Lacking
	}
	s.Emit(event.Of(counts))
	switch {
	case counts.Failed > 0:
		return cases, exit.Silently(exit.Failure)
	case counts.Passed == 0 && (lacking || s.MustPassOne):
		return cases, exit.Errorf(exit.Usage,
			"Nothing was replayed, so nothing was checked. Provide what the SKIP names, and run this again.")
	default:
		return cases, nil
	}
}

// report prints one replay's verdict, and adds it to counts.
func (s Suite) report(outcome Outcome, counts *event.Run) {
	result := event.TranscriptResult{File: outcome.Label, Commands: outcome.Commands, Duration: outcome.Duration}
	switch {
	case outcome.Skipped != "":
		counts.Skipped++
		s.Emit(event.Of(event.TranscriptSkipped{File: outcome.Label, Reason: outcome.Skipped}))
	case outcome.Failure != nil:
		counts.Failed++
		s.Narrate(event.Printable(fmt.Sprintln(outcome.Failure)))
		s.Emit(event.Of(event.TranscriptFailed{TranscriptResult: result}))
	case outcome.Updated > 0:
		counts.Passed++
		s.Emit(event.Of(event.TranscriptUpdated{File: outcome.Label, Commands: outcome.Updated}))
	default:
		counts.Passed++
		s.Emit(event.Of(event.TranscriptPassed{TranscriptResult: result}))
	}
}
