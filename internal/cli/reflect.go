package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
)

// longestReflection is in bytes.
const longestReflection = 64 << 10

func (a *app) recordReflectCommand() *cobra.Command {
	return a.onStation("reflect STATION", "Write a station's reflections, for your instructor to read", 1,
		func(ctx context.Context, sheet *worksheet.Sheet, _ []string) error {
			if len(sheet.Reflections()) == 0 {
				return usagef("%s has no reflections. `lab stations` lists the others.", sheet.Name)
			}
			if !isRecording() {
				return usagef("You keep no record, so your answers would be lost. First type: %s", howToRecord)
			}
			stations, err := a.progressIn(sheet)
			if err != nil {
				return err
			}
			a.say("End each answer with an empty line. An empty line alone leaves a question as it is.")
			written := stations[0].Reflections
			for i := 0; i < len(written) && err == nil; i++ {
				written[i], err = a.reflect(ctx, sheet, i, written[i])
			}
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			given := len(slices.DeleteFunc(written, func(text string) bool { return text == "" }))
			a.print(fmt.Sprintf("Your record holds %d of the %d. Run this again to change one.\n",
				given, len(sheet.Reflections())))
			return nil
		})
}

// reflect asks one question, and returns the answer that now counts. What was typed before a Ctrl-C is kept too.
func (a *app) reflect(ctx context.Context, sheet *worksheet.Sheet, i int, earlier string) (string, error) {
	prompt := sheet.Reflections()[i]
	a.print("\n" + a.terminal().Paragraph(prompt, fmt.Sprintf("%d. ", i+1), "   "))
	if earlier != "" {
		a.print(worksheet.Wrap("You wrote: "+event.Printable(earlier), "   ", "   "))
	}
	text, ended := a.askParagraph(ctx)
	switch {
	case text == "":
		return earlier, ended
	case len(text) > longestReflection:
		return earlier, usagef("That answer is longer than %d KiB, and was not kept. Shorten it, and run this again.",
			longestReflection>>10)
	}
	h, err := home.Locate()
	if err == nil {
		answer := record.Answer{Station: sheet.Name, Kind: record.Note, Question: prompt, Text: text}
		err = record.Add(h, record.Entry{Answer: &answer})
	}
	return text, cmp.Or(err, ended)
}

func (a *app) askParagraph(ctx context.Context) (string, error) {
	var text strings.Builder
	for {
		line, err := a.ask(ctx, "> ")
		text.WriteString(line + "\n")
		if line == "" || text.Len() > longestReflection+1 {
			return strings.TrimSpace(text.String()), err
		}
	}
}
