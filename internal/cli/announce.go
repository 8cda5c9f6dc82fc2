package cli

import (
	"slices"
	"strings"

	"acklab/internal/event"
	"acklab/internal/platform/proc"
	"acklab/internal/teach/check"
	"acklab/internal/teach/course"
	"acklab/internal/teach/worksheet"
)

// startsPrograms names the commands that can start a program other than the lab and its broker.
var startsPrograms = []string{"check", "exercise", "run", "demo", "course", "grade"}

// announcePrograms tells the user, before a worksheet's command is replayed, of any program that it starts.
// A replay hides stderr, where the command itself says so.
func (a *app) announcePrograms(command *worksheet.Command) {
	if command.Is("check", check.Production) && slices.Index(command.Args, "--cure") == 2 {
		return // It starts the lab's own sample, or is refused.
	}
	trains := slices.ContainsFunc(command.Args, func(arg string) bool { return strings.HasPrefix(arg, "--training") })
	if !trains && !slices.ContainsFunc(startsPrograms, func(name string) bool { return command.Is(name) }) {
		return
	}
	a.say("Note: line %d can start a program: lab %s", command.Line, event.Printable(command.Text))
	c, err := a.course()
	if folder, named := command.Flag("--course"); named {
		c, err = course.Open(folder, folder)
	}
	if err != nil {
		return
	}
	for _, sheet := range c.Stations {
		named := slices.ContainsFunc(command.Args, func(arg string) bool {
			return strings.HasPrefix(arg, "--all") || strings.EqualFold(arg, sheet.Name) || strings.EqualFold(arg, sheet.Alias)
		})
		for _, program := range []string{proc.ShellJoin(sheet.Own.Command), sheet.Own.Effects} {
			if named && program != "" {
				a.say("The station %s runs: %s", sheet.Name, event.Printable(program))
			}
		}
	}
}
