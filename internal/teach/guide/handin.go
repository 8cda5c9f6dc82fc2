package guide

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"acklab/internal/shop/order"
)

// handInTimeout is how long a download waits for the broker, before it makes do with the logs.
const handInTimeout = 4 * time.Second

// handIn is the namespaces' evidence as Markdown. What it lacks is said first, in quoted lines that the page repeats.
func (s Source) handIn(ctx context.Context, names []string) string {
	ctx, cancel := context.WithTimeout(ctx, handInTimeout)
	defer cancel()
	snapshots := make([]snapshot, len(names))
	var looks sync.WaitGroup
	for i, name := range names {
		namespace, _ := order.NewNamespace(s.Prefix, name)
		looks.Go(func() { snapshots[i] = s.look(ctx, s.logsOf(namespace)) })
	}
	looks.Wait()

	var gaps, empty []string
	var timelines strings.Builder
	for i, seen := range snapshots {
		if seen.trouble != "" && !slices.Contains(gaps, seen.trouble) {
			gaps = append(gaps, seen.trouble)
		}
		if seen.Orders == 0 {
			empty = append(empty, names[i])
			continue
		}
		shown, _ := seen.worstThenNewest("", nil)
		if len(shown) < seen.Orders {
			gaps = append(gaps, fmt.Sprintf(
				"Only %d of the %d orders of %s are drawn: those that went wrong, then the newest. Its totals count all.",
				len(shown), seen.Orders, names[i]))
		}
		text := ""
		for _, o := range shown {
			text += o.Scenario + ": " + o.Draw() + "\n"
		}
		text += seen.Totals.Event().String()
		// Indented rather than fenced, so that no business ID can end the block.
		fmt.Fprintf(&timelines, "### %s\n\n    %s\n\n", names[i], strings.ReplaceAll(text, "\n", "\n    "))
	}
	if len(empty) > 0 {
		gaps = append(gaps, "There is no evidence from "+strings.Join(empty, ", ")+".")
	}
	text := ""
	for _, gap := range gaps {
		text += "> " + gap + "\n\n"
	}
	return text + timelines.String()
}
