package check

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"acklab/internal/crashtest"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// playReplay puts valid letters of both classes, and one with each flaw, in the DLQ.
func playReplay(ctx context.Context, t *trial) error {
	kinds := slices.Concat([]crashtest.Kind{crashtest.Valid, crashtest.Invalid, crashtest.Valid, crashtest.Valid},
		crashtest.Times(len(crashtest.Flaws)-1, crashtest.Invalid))
	drawn := crashtest.NewPlanner(t.seed).Plan(kinds...)
	if err := t.Allow(ctx, crashtest.Attempts); err != nil {
		return err
	}
	if err := t.Send(ctx, order.DLQ, drawn); err != nil {
		return err
	}
	if err := t.work(ctx, order.DLQ, func(int) string { return "exercise dead-letters --part replay" }); err != nil {
		return err
	}
	seen, err := t.observe(ctx, drawn.Orders)
	if err != nil {
		return err
	}
	resent, err := t.List(ctx, order.Orders, messaging.ReadyBodies)
	if err != nil {
		return err
	}
	for _, o := range drawn.Orders {
		if finding := judgeReplayed(o, seen.fates[o.ID], resent[o.ID]); finding != nil {
			finding.Text, finding.About = o.Name+finding.Text, o.ID
			return finding
		}
	}
	return nil
}

func judgeReplayed(o *crashtest.Order, f crashtest.Fate, copies []messaging.Stored) *crashtest.Finding {
	switch {
	case f.Effects > 0:
		return crashtest.Found(crashtest.Doubled, 0,
			" was shipped by the replay, and a worker will ship it again. A replay only sends.")
	case f.Dead > 0:
		return crashtest.Found(crashtest.Stuck, 1, " is still in the DLQ: its replay was never committed.")
	case len(copies) == 0:
		return crashtest.Found(crashtest.Lost, 1,
			" was lost: its dead letter was committed with no new send in that transaction. Send before you commit.")
	case len(copies) > 1:
		return crashtest.Found(crashtest.Doubled, 1, " was sent back %d times, and would be shipped as often.", len(copies))
	case f.Notices > 0:
		return crashtest.Found(crashtest.Misreported, 0, " was reported, although it was replayed.")
	}
	got, want := copies[0].Content, o.Content
	if o.Kind == crashtest.Invalid {
		want, _ = want.WithHeader(order.PriorityClass, order.Standard).WithField(order.PriorityClass, order.Standard)
	}
	header, body := got.Headers[order.PriorityClass], got.Field(order.PriorityClass)
	switch {
	case bytes.Equal(got.Body, want.Body) && includes(got.Headers, want.Headers):
		return nil
	case o.Kind == crashtest.Valid:
		return crashtest.Found(crashtest.Altered, 0,
			" was a valid order, and your repair changed it. Repair only what Validate refuses.")
	case header == order.Standard && body == order.Standard:
		return crashtest.Found(crashtest.Altered, 0, " was repaired, but more than its priorityClass was changed.")
	}
	what := "was sent back still invalid"
	switch {
	case order.Valid(got):
		what = `was not repaired to "standard"`
	case body == order.Standard && body != o.Field(order.PriorityClass):
		what = "was repaired in its body only"
	case header == order.Standard && header != o.Headers[order.PriorityClass]:
		what = "was repaired in its header only"
	}
	return crashtest.Found(crashtest.Altered, 2, " %s: priorityClass is %q in the header and %q in the body.",
		what, header, body)
}

// includes allows for headers that were added, as a note of the repair might be.
func includes(headers, wanted map[string]string) bool {
	merged := maps.Clone(headers)
	maps.Copy(merged, wanted)
	return maps.Equal(merged, headers)
}
