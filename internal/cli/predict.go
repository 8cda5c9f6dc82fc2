package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/teach/progress"
	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
)

func (a *app) predictCommand() *cobra.Command {
	return a.onStation("predict NAME", "Make a station's predictions, and see them beside your own run",
		1, func(ctx context.Context, sheet *worksheet.Sheet, _ []string) error {
			if len(sheet.Predictions()) == 0 {
				return usagef("%s has no predictions. `lab stations` lists the others.", sheet.Name)
			}
			if !isRecording() {
				a.say("You keep no record, so write your answers down. "+
					"To have them locked, and shown beside your run, first type: %s", howToRecord)
			}
			for i := range sheet.Predictions() {
				if err := a.predict(ctx, sheet, i); errors.Is(err, io.EOF) {
					a.say("That ended early: there were no more answers to read. Run it again for the rest.")
					return nil
				} else if err != nil {
					return err
				}
			}
			return nil
		})
}

func (a *app) predict(ctx context.Context, sheet *worksheet.Sheet, i int) error {
	stations, err := a.progressIn(sheet)
	if err != nil {
		return err
	}
	p := stations[0].Predictions[i]
	a.print(a.terminal().Paragraph(p.Text, fmt.Sprintf("%d. ", i+1), "   "))
	if p.Answer == nil {
		answer := &record.Answer{Station: sheet.Name, Kind: record.Prediction, Question: p.Text}
		if answer.Text, err = a.askPrediction(ctx, p.Question); err != nil {
			return err
		}
		a.keep(record.Entry{Answer: answer})
		if stations, err = a.progressIn(sheet); err != nil { // The guide may have locked another meanwhile.
			return err
		}
		p = stations[0].Predictions[i]
		if p.Answer == nil {
			p.Answer = answer
		}
	}
	a.print(a.beside(p) + "\n")
	return nil
}

func (a *app) askPrediction(ctx context.Context, question worksheet.Question) (answer string, err error) {
	if len(question.Options) > 0 {
		a.printOptions(question)
		option, err := a.askOption(ctx, question)
		return option.Text, err
	}
	for answer == "" && err == nil {
		answer, err = a.ask(ctx, "Your answer, on one line: ")
	}
	return answer, err
}

// beside words an answer, and what the student's own run made of it.
func (a *app) beside(p progress.Prediction) string {
	line := func(text string) string { return worksheet.Wrap(event.Printable(text), "   ", "   ") }
	text := line("You expected: " + p.Answer.Text)
	if p.Late {
		text = line("You answered, after the step: " + p.Answer.Text)
	}
	switch {
	case p.Step == 0:
		return text
	case !p.Settled:
		return text + line(fmt.Sprintf("Step %d will settle it.", p.Step))
	case p.Wrong():
		text += line(fmt.Sprintf("Your run of step %d did otherwise: %s", p.Step, p.Outcome))
	case p.Outcome != "":
		text += line(fmt.Sprintf("Your run of step %d did just that.", p.Step))
	default:
		text += line(fmt.Sprintf("Your run of step %d printed:", p.Step))
	}
	for _, shown := range p.Events {
		text += worksheet.Wrap(event.Printable(shown), "     ", "         ")
	}
	return text
}

// unanswered is the Predict section with no option marked.
func unanswered(sheet *worksheet.Sheet) []worksheet.Part {
	var list strings.Builder
	for i, p := range sheet.Predictions() {
		fmt.Fprintf(&list, "%d. %s\n", i+1, p.Text)
		for _, option := range p.Options {
			fmt.Fprintf(&list, "    - %s\n", option.Text)
		}
	}
	return []worksheet.Part{{Text: worksheet.Introduction(sheet.Section(worksheet.Predict)) + "\n\n" + list.String()},
		{Text: "To answer them here: `lab predict " + sheet.Name + "`"}}
}
