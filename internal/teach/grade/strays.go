package grade

import (
	"slices"
	"strings"

	"acklab/internal/teach/course"
	"acklab/internal/teach/progress"
	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
)

// straysIn counts what the student's course had and the instructor's has not, such as a reworded question.
func straysIn(c *course.Course, r record.Record) (strays int) {
	seen := map[string]bool{}
	for _, run := range r.Runs {
		if command := strings.Join(run.Words, " "); run.Code != nil && !seen[command] {
			// One with no code was not chosen by the course.
			seen[command] = true
			if !progress.Concerns(c, run) {
				strays++
			}
		}
	}
	for _, answer := range r.Answers {
		if answer.Kind != record.Note &&
			!slices.ContainsFunc(c.Stations, func(sheet *worksheet.Sheet) bool { return asks(sheet, answer) }) {
			strays++
		}
	}
	return strays
}

func asks(sheet *worksheet.Sheet, answer record.Answer) bool {
	fits := func(q worksheet.Question) bool {
		return q.Text == answer.Question && (len(q.Options) == 0 ||
			slices.ContainsFunc(q.Options, func(o worksheet.Option) bool { return o.Text == answer.Text }))
	}
	return sheet.Name == answer.Station &&
		(slices.ContainsFunc(sheet.Questions(), fits) ||
			slices.ContainsFunc(sheet.Predictions(), func(p worksheet.Prediction) bool { return fits(p.Question) }))
}
