package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/teach/progress"
	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
)

func (a *app) known(h home.Home) (record.Record, error) {
	prefix, err := a.ownPrefix()
	if err != nil {
		return record.Record{}, err
	}
	return progress.Known(h, prefix)
}

// progressIn holds what this home knows against some stations.
func (a *app) progressIn(sheets ...*worksheet.Sheet) (stations []progress.Station, err error) {
	c, err := a.course()
	if err != nil {
		return nil, err
	}
	h, err := home.Locate()
	if err != nil {
		return nil, err
	}
	known, err := a.known(h)
	for _, sheet := range sheets {
		stations = append(stations, progress.Of(c, sheet, known))
	}
	return stations, err
}

func (a *app) progressCommand() *cobra.Command {
	return &cobra.Command{
		Use: "progress [STATION]", Short: "See which steps you have done, and what comes next", Args: takes(0, 1),
		ValidArgsFunction: a.completeStation,
		RunE: func(_ *cobra.Command, args []string) error {
			c, err := a.course()
			if err != nil {
				return err
			}
			sheets := c.Stations
			if len(args) > 0 {
				sheet, err := c.Find(args[0])
				if err != nil {
					return err
				}
				sheets = []*worksheet.Sheet{sheet}
			}
			stations, err := a.progressIn(sheets...)
			if err == nil {
				a.showStations(stations, len(args) > 0)
			}
			return err
		},
	}
}

// showStations lists the steps of the station that was named, or else of those under way.
func (a *app) showStations(stations []progress.Station, named bool) {
	underWay := func(s progress.Station) bool { return s.Begun() && s.Next() != nil }
	for _, s := range stations {
		for _, step := range s.Steps {
			if named || underWay(s) {
				a.emit(event.Of(event.StepProgress{
					Station: s.Sheet.Name, Step: step.Number, State: string(step.State), Title: step.Title, Why: step.Why,
					Optional: step.Optional,
				}))
			}
		}
		a.emit(s.Event())
	}
	if named {
		a.sayPlace(stations[0])
	} else if at := progress.InHand(stations); at >= 0 {
		a.sayPlace(stations[at])
	}
	if !isRecording() {
		a.say("This reads the evidence, which a clean-up erases and which some commands do not leave. To keep every step: %s",
			howToRecord)
	}
}

// sayPlace speaks of one station: its settled predictions, what was passed over, and what comes next.
func (a *app) sayPlace(s progress.Station) {
	for i, p := range s.Predictions {
		if p.Answer != nil && p.Settled {
			a.narrate("\n" + a.terminal().Paragraph(p.Text, fmt.Sprintf("%d. ", i+1), "   ") + a.beside(p))
		}
	}
	if skipped := s.Skipped(); len(skipped) > 0 {
		a.say("In %s you went past step %s. Each counts once you have done it.", s.Sheet.Name, skipped)
	}
	next := s.Next()
	if next == nil {
		return
	}
	step := fmt.Sprint("step ", next.Number)
	if next.Optional {
		step = "the optional " + step
	}
	a.narrate(fmt.Sprintf("\nNext, in %s of %s:\n%s", step, s.Sheet.Name, a.terminal().Command(next.Next)))
	if next.State != progress.Differs {
		return
	}
	a.say("That went otherwise last time. %s", next.Why)
	h, _ := home.Locate() // The stations were read from it.
	switch detour := s.Detour(h, a.prefix()); {
	case detour == nil:
		a.say("If that keeps differing, start the station again: lab station %s --reset", s.Sheet.Name)
	case detour.SentTwice:
		a.say("The orders were sent twice: clear %s, and go on from step %d. Type: lab clear --force --namespace %[1]s",
			detour.Namespace, detour.From)
	default:
		a.say("If that keeps differing, clear %s, and go on from step %d. Type: lab clear --force --namespace %[1]s",
			detour.Namespace, detour.From)
	}
}
