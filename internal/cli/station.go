package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/shop/order"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
)

func (a *app) terminal() worksheet.Terminal {
	return worksheet.Terminal{Program: a.program, Colour: a.printer.Colour}
}

func (a *app) findStation(name string) (*worksheet.Sheet, error) {
	c, err := a.course()
	if err != nil {
		return nil, err
	}
	return c.Find(name)
}

func (a *app) completeStation(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	c, err := a.course()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return slices.DeleteFunc(c.Names(), func(name string) bool {
		return !strings.HasPrefix(name, typed)
	}), cobra.ShellCompDirectiveNoFileComp
}

// onStation is a command whose first argument names a worksheet.
func (a *app) onStation(
	use, short string, mostArgs int, run func(ctx context.Context, sheet *worksheet.Sheet, rest []string) error,
) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: takes(1, mostArgs), ValidArgsFunction: a.completeStation,
		RunE: func(cmd *cobra.Command, args []string) error {
			sheet, err := a.findStation(args[0])
			if err != nil {
				return err
			}
			return run(cmd.Context(), sheet, args[1:])
		},
	}
}

func (a *app) stationsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stations", Short: "List the course", Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			c, err := a.course()
			if err != nil {
				return err
			}
			for _, sheet := range c.Stations {
				a.print(a.terminal().
					Paragraph(sheet.Goal+" ("+sheet.Duration+")", fmt.Sprintf("%-18s", sheet.Name), strings.Repeat(" ", 18)))
			}
			a.print("\n" + a.terminal().
				Paragraph("Read one with `lab station "+c.Stations[0].Name+"`, or in a browser with `lab guide`.", "", ""))
			return nil
		},
	}
}

func (a *app) stationCommand() *cobra.Command {
	var reset, expected bool
	var lang string
	var step int
	cmd := a.onStation("station NAME", "Read a station's worksheet", 1,
		func(ctx context.Context, sheet *worksheet.Sheet, _ []string) error {
			language, err := sheet.ChosenLanguage(lang)
			if err != nil {
				return err
			}
			if reset && step > 0 {
				return usagef("--reset starts the whole station again. Leave out --step, or --reset.")
			} else if reset {
				return a.resetStation(ctx, sheet)
			}
			parts := withoutSpoilers(sheet, language, expected)
			if step > 0 {
				if parts, err = sheet.StepParts(step, language); err != nil {
					return err
				}
			}
			unrecorded := a.isMarkedAndUnrecorded()
			if unrecorded {
				parts = slices.Insert(parts, 1,
					worksheet.Part{Text: "**Start your record first:** only what it holds is marked. `" + howToRecord + "`"})
			}
			terminal := a.terminal()
			terminal.Expected = expected
			a.print(terminal.Render(parts...))
			a.noteUnmetNeeds(ctx, sheet)
			if unrecorded { // The page is long, and its end is what the terminal shows.
				a.say("\nThis course is marked, and you keep no record. Start it before the first step: %s", howToRecord)
			}
			return nil
		})
	cmd.Flags().BoolVar(&expected, "expected", false, "show the events that each command should print")
	cmd.Flags().StringVar(&lang, "lang", "", "show the exercise in this `language` only")
	boundedVar(cmd.Flags(), &step, "step", "show only the step with this number", 1, 9999)
	cmd.Flags().BoolVar(&reset, "reset", false,
		"clear the station's namespaces and any global policy that it sets, for a second try")
	return cmd
}

// noteUnmetNeeds comes after the page, which is long, and is worth reading on any machine.
func (a *app) noteUnmetNeeds(ctx context.Context, sheet *worksheet.Sheet) {
	if missing := transcript.MissingTools(ctx, sheet.Needs); missing != "" {
		a.say("\nNote: you cannot do this station yet: %s", missing)
	}
	needed := transcript.EngineOf(sheet.Needs)
	last, _ := a.throwawayEngine(func() (string, error) { return "", nil })
	if a.brokerURL() != "" && slices.Contains(sheet.Needs, worksheet.OwnBroker) {
		a.say("\nNote: this station needs a broker of your own, and you have named another. " +
			"Unset LAB_BROKER, and run `lab broker start`.")
	} else if needed.Name != "" && last != needed.Name {
		a.say("\nNote: this station needs %s. "+
			"Stop any broker of yours with `lab broker stop`, and run `lab broker start --engine %s`.",
			needed.Title, needed.Name)
	}
}

func hintCall(sheet *worksheet.Sheet, language worksheet.Language, n int) string {
	if language == sheet.Preferred {
		return fmt.Sprintf("`lab hint %s %d`", sheet.Name, n)
	}
	return fmt.Sprintf("`lab hint %s %d --lang %s`", sheet.Name, n, language.ID())
}

// withoutSpoilers puts the commands that reveal hints and answers in their place.
func withoutSpoilers(sheet *worksheet.Sheet, language worksheet.Language, withExpected bool) []worksheet.Part {
	parts := sheet.Parts[:1:1]
	for _, section := range sheet.Sections() {
		section.Parts = sheet.In(language, section.Parts)
		switch section.Title {
		case worksheet.Predict:
			section.Parts = unanswered(sheet)
		case worksheet.Hints:
			section.Parts = []worksheet.Part{
				{
					Text: fmt.Sprintf("Stuck? There are %d. Take one at a time: %s", len(sheet.Hints()), hintCall(sheet, language, 1)),
				},
			}
		case worksheet.Questions:
			section.Parts = []worksheet.Part{
				{Text: fmt.Sprintf("There are %d, with feedback: `lab quiz %s`", len(sheet.Questions()), sheet.Name)},
			}
		case worksheet.Reflect:
			section.Parts = append(slices.Clip(section.Parts),
				worksheet.Part{Text: "To put your answers into your record: `lab record reflect " + sheet.Name + "`"})
		case worksheet.Run:
			note := "To compare your events with the expected ones, print this page with `--expected`."
			if withExpected {
				note = worksheet.Legend
			}
			section.Parts = slices.Insert(section.Parts, 0, worksheet.Part{Text: note})
		case worksheet.Adapt:
			if language == "" && len(sheet.Languages) > 1 {
				note := fmt.Sprintf("To read this in one language only, print this page with `--lang` and one of: %s.",
					sheet.LanguageIDs())
				section.Parts = slices.Insert(section.Parts, 0, worksheet.Part{Text: note})
			}
		}
		if section.Title != "" {
			parts = append(parts, worksheet.Part{Level: 2, Text: section.Title})
		}
		parts = append(parts, section.Parts...)
	}
	return parts
}

// startOverAdvice is for a student who has lost their place in the station that uses the namespace; "" if none does.
func (a *app) startOverAdvice(namespace order.Namespace) string {
	c, err := a.course()
	if err != nil {
		return ""
	}
	for _, sheet := range c.Stations {
		if slices.Contains(sheet.Namespaces(), namespace.Name()) {
			return "If you repeated or interrupted a step, start the station again: lab station " + sheet.Name + " --reset"
		}
	}
	return ""
}

func (a *app) hintCommand() *cobra.Command {
	var lang string
	cmd := a.onStation("hint NAME [N]", "Show one of a station's hints",
		2, func(_ context.Context, sheet *worksheet.Sheet, rest []string) error {
			hints := sheet.Hints()
			if len(hints) == 0 {
				return usagef("%s has no hints. Try `lab hint dead-letters`.", sheet.Name)
			}
			n, err := strconv.Atoi(append(rest, "1")[0])
			if err != nil || n < 1 || n > len(hints) {
				return usagef("%s has hints 1 to %d. Start with `lab hint %[1]s 1`.", sheet.Name, len(hints))
			}
			language, err := sheet.ChosenLanguage(lang)
			if err != nil {
				return err
			}
			parts := append([]worksheet.Part{{Level: 2, Text: hints[n-1].Title}}, sheet.In(language, hints[n-1].Parts)...)
			if n < len(hints) {
				parts = append(parts, worksheet.Part{Text: "If that is not enough: " + hintCall(sheet, language, n+1)})
			}
			a.print(a.terminal().Render(parts...))
			return nil
		})
	cmd.Flags().StringVar(&lang, "lang", "", "show the hint for this `language` only")
	return cmd
}
