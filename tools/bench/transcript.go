package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"acklab/internal/host/sandbox"
)

// measureTranscripts times whole runs of `lab run`, with the start of their throwaway broker.
func measureTranscripts(ctx context.Context, r *rig) (rows []row, err error) {
	box, err := sandbox.New(r.binary)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	file := filepath.Join(r.dir, "transcript.md")
	run := func(name, text, says string, flags ...string) error {
		var taken series
		for range r.samples {
			if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
				return err
			}
			began := time.Now()
			result, err := box.Run(ctx, sandbox.Command{Args: append([]string{"run", file}, flags...)})
			if err != nil || !strings.Contains(fmt.Sprint(result.Lines, result.Stderr), says) {
				return fmt.Errorf("%s did not say %q (%w): %s", name, says, err, result.Stderr)
			}
			taken = append(taken, time.Since(began).Seconds())
		}
		rows = append(rows, row{name: name, unit: "s", byEngine: map[string]series{builtin: taken}})
		return nil
	}
	for _, events := range []int{r.bulk / 10, 3 * r.bulk / 10, r.bulk} {
		text := fmt.Sprintf("```console\n$ lab s05 produce --count %d\n```\n", events)
		if err := run("`run --update`, "+grouped(events)+" events", text, "UPDATED", "--update"); err != nil {
			return nil, err
		}
	}
	growth := series{rows[2].byEngine[builtin].median() / rows[0].byEngine[builtin].median()}
	rows = append(rows, row{
		name: "Ten times the events take", unit: "×", byEngine: map[string]series{builtin: growth},
		target: builtinAtMost(10 * flat),
	})
	text := "```console unordered\n$ lab s05 produce --count 12\n"
	for i := range 11 {
		text += fmt.Sprintf("SEND businessId={order%d}\n", i)
	}
	err = run("An `unordered` block of 12 SENDs with 11 names fails", text+"```\n", "an extra event")
	return rows, err
}
