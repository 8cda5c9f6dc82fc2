package course

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"acklab/internal/crashtest"
	"acklab/internal/messaging"
	"acklab/internal/teach/check"
	"acklab/internal/teach/language"
	"acklab/internal/teach/worksheet"
)

// The folders of the starters and of the worked answers, in a course and in a lab root.
const (
	Exercises = "exercises"
	Solutions = "solutions"
)

// checkExercise holds the front matter against the promises, languages and exercises that the lab has.
func (c *Course) checkExercise(sheet *worksheet.Sheet) error {
	if !sheet.IsOwn() {
		if _, err := check.Find(sheet.Exercise, check.MainPart); sheet.HasCode() && err != nil &&
			sheet.Lines["promise"] == 0 {
			return faultAt(sheet.Lines["exercise"], "The lab has no exercise %.80q. For one of your own, add a promise.",
				sheet.Exercise)
		}
		return nil
	}
	var faults []error
	if _, known := crashtest.Promises[sheet.Own.Promise]; !known {
		faults = append(faults, faultAt(sheet.Lines["promise"], "%.80q is not a promise. Choose from %s.",
			sheet.Own.Promise, strings.Join(slices.Sorted(maps.Keys(crashtest.Promises)), ", ")))
	}
	for _, trial := range sheet.Own.Trials {
		if !slices.Contains(crashtest.ServiceTrials(), trial) {
			faults = append(faults, faultAt(sheet.Lines["trials"], "%.80q is not a trial. Choose from %s.",
				trial, strings.Join(crashtest.ServiceTrials(), ", ")))
		}
	}
	if !validName(sheet.Exercise) {
		faults = append(faults,
			faultAt(sheet.Lines["exercise"], "%.80q cannot name the exercise's folder. Use %s.", sheet.Exercise, nameRule))
	}
	for _, offered := range sheet.Languages {
		if _, known := language.Find(offered.ID()); !known && sheet.Lines["command"] == 0 {
			faults = append(faults, faultAt(sheet.Lines["languages"],
				"The lab cannot start a worker in %s by itself. Add a command, or choose from %s.",
				offered, strings.Join(language.Names(), ", ")))
		}
	}
	if _, err := c.Body(sheet); err != nil {
		faults = append(faults, faultAt(sheet.Lines["body"], "%v", err))
	}
	return errors.Join(faults...)
}

// Body is the message that the check of a station's own exercise sends; nil for the lab's orders.
func (c *Course) Body(sheet *worksheet.Sheet) ([]byte, error) {
	if sheet.Own.Body == "" {
		return nil, nil
	}
	saved, err := readFile(c.files, sheet.Own.Body)
	if err != nil {
		return nil, errors.New(sheet.Own.Body + " cannot be read (" + err.Error() + "). Put it in the course's folder.")
	}
	return crashtest.ParseBody(sheet.Own.Body, saved, messaging.Content{})
}

func ownProjects(sheet *worksheet.Sheet) []string {
	if !sheet.IsOwn() {
		return nil
	}
	return Projects(sheet)
}

// Projects lists the folders of a station's exercise, under exercises/ or solutions/: in the course's language, or
// else in each.
func Projects(sheet *worksheet.Sheet) (projects []string) {
	if sheet.Lines["command"] > 0 && sheet.IsOwn() {
		return []string{sheet.Exercise}
	}
	languages := sheet.Offered()
	if sole := SoleLanguage(sheet); sole != "" {
		languages = []worksheet.Language{sole}
	}
	for _, offered := range languages {
		if inGo, err := check.Find(sheet.Exercise, check.MainPart); err == nil && offered.ID() == language.Go {
			projects = append(projects, path.Dir(inGo.File))
		} else if sheet.HasCode() {
			projects = append(projects, path.Join(offered.ID(), sheet.Exercise))
		}
	}
	return projects
}
