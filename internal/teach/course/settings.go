package course

import (
	"slices"
	"strings"

	"acklab/internal/driver"
	"acklab/internal/teach/check"
	"acklab/internal/teach/language"
	"acklab/internal/teach/worksheet"
)

const (
	marksKey       = "marks"
	heaviestWeight = 1_000_000
)

// Weights say how much each part of a station counts, against the other parts that the station has.
type Weights struct {
	Steps    float64 `toml:"steps"`
	Quiz     float64 `toml:"quiz"`
	Reflect  float64 `toml:"reflect"`
	Exercise float64 `toml:"exercise"`
}

func (w Weights) isUsable() bool {
	sum := 0.0
	for _, weight := range []float64{w.Steps, w.Quiz, w.Reflect, w.Exercise} {
		if inRange := weight >= 0 && weight <= heaviestWeight; !inRange { // TOML has nan too.
			return false
		}
		sum += weight
	}
	return sum > 0
}

func (m manifest) faultsInSettings() (faults []error) {
	if m.Engine != "" && !slices.Contains(driver.Names(), m.Engine) {
		faults = append(faults, faultAt(m.keyLine("engine"), "%.80q is not an engine. Choose from %s.",
			m.Engine, strings.Join(driver.Names(), ", ")))
	}
	if m.Language != "" && !slices.Contains(language.WithGo(), m.Language) {
		faults = append(faults, faultAt(m.keyLine("language"), "%.80q is not one of the lab's languages. Choose from %s.",
			m.Language, strings.Join(language.WithGo(), ", ")))
	}
	if m.Marks != nil && !m.Marks.isUsable() {
		faults = append(faults, faultAt(m.keyLine(marksKey),
			"These weights give no mark. Give steps, quiz, reflect and exercise numbers from 0 to %d, and not all 0.",
			heaviestWeight))
	}
	for _, name := range m.NoExercise {
		if !slices.Contains(m.Stations, name) {
			faults = append(faults, faultAt(m.keyLine("no-exercise"),
				"%.80q is not among the stations. Take it off this list, or mend its spelling.", name))
		}
	}
	return faults
}

// fit gives a station the form that it has in this course.
func (m manifest) fit(sheet *worksheet.Sheet) {
	if slices.Contains(m.NoExercise, sheet.Name) {
		sheet.DropExercise()
	}
	sheet.Preferred, _ = sheet.Language(m.Language)
	sheet.PointOnlyTo(m.Stations)
	if m.Engine != "" {
		sheet.DropEngineAdvice()
	}
}

// SoleLanguage is that of a built-in exercise whose worksheet offers no choice; "" for any other station.
func SoleLanguage(sheet *worksheet.Sheet) worksheet.Language {
	exercise, err := check.Find(sheet.Exercise, check.MainPart)
	switch {
	case err != nil || sheet.IsOwn() || len(sheet.Languages) > 0:
		return ""
	case exercise.IsXA():
		return "Java"
	default:
		return "Go"
	}
}

// checkFit finds what students of the course's language, or on its engine, could not do.
func (c *Course) checkFit(sheet *worksheet.Sheet) {
	offered := sheet.LanguageIDs()
	if sole := SoleLanguage(sheet); sole != "" {
		offered = sole.ID()
	}
	if c.Language != "" && offered != "" && !slices.Contains(strings.Split(offered, ", "), c.Language) {
		c.blame(ManifestFile, faultAt(c.manifest.keyLine("language"),
			"The exercise of %s is not offered in %s, only in %s. Leave the station out, or write no-exercise = [%[1]q].",
			sheet.Name, c.Language, offered))
	}
	if needed := sheet.NeededEngine(); c.Engine != "" && needed != "" && needed != c.Engine {
		c.blame(ManifestFile, faultAt(c.manifest.keyLine("engine"),
			"The station %s does not run on %s. Leave it out, or write engine = %q.", sheet.Name, c.Engine, needed))
	}
}

// checkEngineSpeaks refuses an engine that the course's language has no client for.
func (c *Course) checkEngineSpeaks() {
	chosen, _ := language.Find(c.Language)
	if chosen.SpeaksJMS && slices.Contains(driver.Names(), c.Engine) && !driver.Named(c.Engine).Can(driver.JMS) {
		c.blame(ManifestFile, faultAt(c.manifest.keyLine("engine"),
			"The %s exercises speak JMS, which %s does not. Write engine = %q.",
			chosen.Title, driver.Named(c.Engine).Title, driver.With(driver.JMS).Name))
	}
}
