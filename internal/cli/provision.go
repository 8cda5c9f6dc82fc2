package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/roster"
	"acklab/internal/teach/worksheet"
)

const columnNeedsRoster = "--column names a column of the roster. Add --roster, or leave --column out."

type provisionOptions struct {
	rosters, stations []string
	column            string
	remove, force     bool
	everyNamespace    bool
}

func (a *app) provisionCommand() *cobra.Command {
	var o provisionOptions
	cmd := &cobra.Command{
		Use: "provision [PREFIX...]", Short: "Make a class's namespaces on a shared broker, ahead of time",
		Example: "  lab provision alice bob\n  lab provision --roster class.txt --station ack-modes\n" +
			"  lab provision --roster class.txt --remove",
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case a.given("prefix") || a.given("namespace") || len(args)+len(o.rosters) == 0:
				return usagef(
					"provision takes the students' prefixes as arguments or from a file, and their namespaces from --station. " +
						"Type `lab provision alice bob`, or `lab provision --roster class.txt`.")
			case o.column != "" && len(o.rosters) == 0:
				return usagef(columnNeedsRoster)
			case o.force && !o.remove:
				return usagef("--force only applies to --remove. Add that, or leave --force out.")
			case len(o.stations) == 0:
				return usagef("--station names no station. `lab stations` lists them.")
			}
			o.everyNamespace = !cmd.Flags().Changed("station")
			return a.provision(cmd.Context(), args, o)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.rosters, "roster", nil,
		"a `file` with one student's prefix a line, or a learning platform's CSV export")
	flags.StringVar(&o.column, "column", "", "the `title` of the roster's column of prefixes; found unless given")
	flags.StringSliceVar(&o.stations, "station", []string{"setup", "dead-letters"},
		"the `stations` whose namespaces to make, or all")
	flags.BoolVar(&o.remove, "remove", false,
		"remove the students' namespaces instead: all of them, or those of --station")
	flags.BoolVar(&o.force, "force", false, "with --remove, also those that hold messages")
	return cmd
}

func (a *app) provision(ctx context.Context, typed []string, o provisionOptions) error {
	prefixes, err := a.readClass(typed, o.rosters, o.column)
	if err != nil {
		return err
	}
	var stations worksheet.Document
	for _, name := range o.stations {
		sheets, err := a.stationsToProvision(strings.TrimSpace(name))
		if err != nil {
			return err
		}
		for _, sheet := range sheets {
			stations.Parts = append(stations.Parts, sheet.Parts...)
		}
	}
	class := make([]scenario.Student, len(prefixes))
	for i, prefix := range prefixes {
		class[i].Prefix = prefix
		if class[i].Lanes, err = stations.Lanes(prefix); err != nil {
			return err
		}
		if class[i].Presets, err = a.presetsOf(&stations, prefix); err != nil {
			return err
		}
	}
	broker, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer broker.Close()
	if !o.remove {
		return scenario.Provision(ctx, broker, class, a.emit)
	}
	names := stations.Namespaces()
	chosen := func(namespace order.Namespace) bool {
		return o.everyNamespace || slices.Contains(names, namespace.Name())
	}
	return scenario.Unprovision(ctx, broker, prefixes, chosen, o.force, a.emit)
}

// stationsToProvision reads "all" as those that can run on a shared broker, unless a station has that name.
func (a *app) stationsToProvision(name string) ([]*worksheet.Sheet, error) {
	c, err := a.course()
	if err != nil {
		return nil, err
	}
	sheet, err := c.Find(name)
	if err == nil || name != "all" {
		return []*worksheet.Sheet{sheet}, err
	}
	return slices.DeleteFunc(slices.Clone(c.Stations), func(s *worksheet.Sheet) bool {
		return slices.Contains(s.Needs, worksheet.OwnBroker)
	}), nil
}

func (a *app) readClass(typed, files []string, column string) ([]string, error) {
	class := roster.Roster{Column: column}
	for _, prefix := range typed {
		if err := class.Add(prefix); err != nil {
			return nil, err
		}
	}
	for _, file := range files {
		if err := class.AddFile(file); err != nil {
			return nil, err
		}
	}
	a.sayNotes(class.Notes)
	if len(class.Repeated) > 0 {
		a.say("Note: named more than once, and counted once: %s. Two students must not share a prefix.",
			strings.Join(class.Repeated, ", "))
	}
	return class.Prefixes, nil
}

func (a *app) sayNotes(notes []string) {
	for _, note := range notes {
		a.say("Note: %s", note)
	}
}
