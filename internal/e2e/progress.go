package e2e

import (
	"slices"

	"acklab/internal/teach/worksheet"
)

// Does types the commands of some steps of a built-in station, whatever comes of them.
func (l Lab) Does(station string, steps ...int) Lab {
	sheet, err := BuiltinCourse(l.T).Find(station)
	Must(l.T, err)
	for _, number := range steps {
		at := slices.IndexFunc(sheet.Steps(), func(step worksheet.Step) bool { return step.Number == number })
		for _, command := range sheet.Steps()[at].Commands {
			l.Exec("", command.Args...)
		}
	}
	return l
}
