package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
)

func (a *app) demoCommand() *cobra.Command {
	o := playOptions{show: true}
	cmd := &cobra.Command{
		Use: "demo [STATION|FILE]", Short: "Play a station on a throwaway broker, narrated", Args: takes(0, 1),
		Example: "  lab demo\n  lab demo scripts/demos/crash-and-recover.md --step",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return a.playDemo(cmd.Context(), args[0], o)
			}
			c, err := a.course()
			if err != nil {
				return err
			}
			first := slices.IndexFunc(c.Stations, func(sheet *worksheet.Sheet) bool { return len(sheet.Predictions()) > 0 })
			return a.playDemo(cmd.Context(), c.Stations[max(first, 0)].Name, o)
		},
	}
	o.addFlags(cmd)
	return cmd
}

func (a *app) playDemo(ctx context.Context, name string, o playOptions) error {
	sources, err := transcript.Load(a.course, name)
	if err != nil {
		return err
	}
	runner, err := a.newRunner(o)
	if err != nil {
		return err
	}
	runner.Env = append(runner.Env, drawVariable+"=1")
	drawn := false // The STEP events after a drawing say the same again.
	runner.Output = func(line string) {
		e, err := event.Parse(line)
		if drawn && e.Is(event.Step{}) {
			return
		}
		drawn = err != nil
		a.relay(line)
	}
	runner.Prose = func(part worksheet.Part) {
		if !strings.HasPrefix(part.Text, "**Terminal") { // A demo has only one.
			a.narrate("\n" + strings.TrimSuffix(a.terminal().Render(part), "\n"))
		}
		if part.Level > 2 {
			a.narrate("\n")
		}
	}
	if len(sources) == 1 {
		if runner.Engine, err = engineFor(sources[0], runner.Engine, o.engine); err != nil {
			return err
		}
	}
	for _, source := range sources {
		if len(source.Commands()) == 0 {
			continue // Prose that lies in a folder of demos.
		}
		source.Document = source.Experiments()
		outcome, err := runner.Run(ctx, source)
		if err != nil {
			return err
		}
		if outcome.Lacking && len(sources) == 1 {
			return usagef("%s cannot be played: %s", source.Label, outcome.Skipped)
		} else if outcome.Lacking {
			a.say("\nSkipping %s: %s", source.Label, outcome.Skipped)
		}
		if outcome.Failure != nil {
			return fmt.Errorf("The demo did not go as written. %w", outcome.Failure)
		}
	}
	a.say("\nThat ran on a throwaway %s broker. To break things yourself, start with `lab station setup`.", runner.Engine)
	return nil
}
