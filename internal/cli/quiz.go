package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
)

func (a *app) quizCommand() *cobra.Command {
	return a.onStation("quiz NAME", "Answer a station's questions, with feedback",
		1, func(ctx context.Context, sheet *worksheet.Sheet, _ []string) error {
			questions, rightFirstTime := sheet.Questions(), 0
			if len(questions) == 0 {
				return usagef("%s has no questions. `lab stations` lists the others.", sheet.Name)
			}
			for i, question := range questions {
				a.print(a.terminal().Paragraph(question.Text, fmt.Sprintf("%d. ", i+1), "   "))
				tries, err := a.askUntilRight(ctx, sheet, question)
				if errors.Is(err, io.EOF) {
					a.say("The quiz ended early: there were no more answers to read.")
					return nil
				} else if err != nil {
					return err
				}
				if tries == 1 {
					rightFirstTime++
				}
			}
			stored := "Nothing was stored."
			if isRecording() {
				stored = "Your record keeps the first answer that you ever gave to each."
			}
			a.print(fmt.Sprintf("%d of %d right at the first try. %s\n", rightFirstTime, len(questions), stored))
			return nil
		})
}

func (a *app) askUntilRight(
	ctx context.Context, sheet *worksheet.Sheet, question worksheet.Question,
) (tries int, err error) {
	a.printOptions(question)
	for {
		option, err := a.askOption(ctx, question)
		if err != nil {
			return tries, err
		}
		tries++
		if tries == 1 {
			a.keep(record.Entry{
				Answer: &record.Answer{Station: sheet.Name, Kind: record.Quiz, Question: question.Text, Text: option.Text},
			})
		}
		if option.Correct {
			a.print(a.terminal().Paragraph("Right. "+option.Feedback, "   ", "   ") + "\n")
			return tries, nil
		}
		a.print(a.terminal().Paragraph("Not quite. "+option.Feedback, "   ", "   "))
	}
}

func (a *app) printOptions(question worksheet.Question) {
	for i, option := range question.Options {
		a.print(a.terminal().Paragraph(option.Text, "   "+worksheet.OptionLetters[i:i+1]+") ", "      "))
	}
}

func (a *app) askOption(ctx context.Context, question worksheet.Question) (worksheet.Option, error) {
	letters := worksheet.OptionLetters[:len(question.Options)]
	for {
		answer, err := a.ask(ctx, "Your answer (a-"+letters[len(letters)-1:]+"): ")
		if err != nil {
			return worksheet.Option{}, err
		}
		if i := strings.Index(letters, strings.ToLower(answer)); len(answer) == 1 && i >= 0 {
			return question.Options[i], nil
		}
		a.say("Type one letter, or press Ctrl-C to leave.")
	}
}
