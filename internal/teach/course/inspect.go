package course

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/teach/worksheet"
)

// Inspect is Open for a course's author. It also finds the faults that keep no page from being shown.
func Inspect(dir string) (c *Course, err error) {
	c = read(os.DirFS(dir), filepath.ToSlash(dir))
	if c.Dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	owners := map[string]string{}
	for _, sheet := range c.Stations {
		c.blame(sheet.Name+".md", errors.Join(c.checkStarters(sheet), claimNamespaces(sheet, owners)))
		c.checkFit(sheet)
	}
	c.checkEngineSpeaks()
	return c, c.err()
}

// StarterDir is the course's exercises folder. That of a lab root's course is beside it.
func (c *Course) StarterDir() string {
	inside := filepath.Join(c.Dir, Exercises)
	if _, err := os.Stat(inside); err != nil && filepath.Base(c.Dir) == RootFolder {
		return filepath.Join(filepath.Dir(c.Dir), Exercises)
	}
	return inside
}

func (c *Course) checkStarters(sheet *worksheet.Sheet) (err error) {
	for _, project := range ownProjects(sheet) {
		if files, _ := os.ReadDir(filepath.Join(c.StarterDir(), project)); len(files) == 0 {
			err = errors.Join(err,
				faultAt(sheet.Lines["promise"], "The exercise has no starter. Put it in %s.", path.Join(Exercises, project)))
		}
	}
	return err
}

// claimNamespaces refuses one that two stations use, since progress and --reset could not tell them apart.
func claimNamespaces(sheet *worksheet.Sheet, owners map[string]string) (err error) {
	for _, command := range shownCommands(sheet) {
		name, given := command.Flag("--namespace")
		if owner := owners[name]; given && owner != "" && owner != sheet.Name {
			err = errors.Join(err,
				faultAt(command.Line, "The station %s uses the namespace %.80q too. Give each station its own.", owner, name))
		}
		if given {
			owners[name] = sheet.Name
		}
	}
	return err
}

func shownCommands(sheet *worksheet.Sheet) (commands []*worksheet.Command) {
	for _, part := range sheet.Parts {
		if part.Block != nil {
			commands = append(commands, part.Block.Commands...)
		}
	}
	return commands
}

// ShowsDrill reports whether a worksheet starts a drill with that seed, and so gives its causes away.
func (c *Course) ShowsDrill(seed int) bool {
	return slices.ContainsFunc(c.Stations, func(sheet *worksheet.Sheet) bool {
		return slices.ContainsFunc(shownCommands(sheet), func(command *worksheet.Command) bool {
			written, _ := command.Flag("--seed")
			return command.Is("drill", "start") && written == strconv.Itoa(seed)
		})
	})
}

// Messages lists the files in the course's folder that its `queue` commands name.
func (c *Course) Messages() []string {
	var names []string
	for _, sheet := range c.Stations {
		for _, command := range shownCommands(sheet) {
			for _, arg := range command.Args {
				name := path.Clean(strings.TrimPrefix(arg, "--file="))
				if info, err := fs.Stat(c.files, name); err == nil && info.Mode().IsRegular() && command.Is("queue") {
					names = append(names, name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
