package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/outfile"
	"acklab/internal/platform/proc"
	"acklab/internal/teach/course"
	"acklab/internal/teach/worksheet"
)

// Source is one transcript.
type Source struct {
	*worksheet.Document
	Label    string // its path, or where the embedded one is in the repository
	Embedded bool   // it was named as a station, not as a file
	Dir      string // where the files beside it are; "" for none
	Needs    []worksheet.Need

	saved []byte // the file, as it was read
}

// Load reads the transcripts that a user named: files, folders of Markdown files, or stations.
// It calls stations only for a name that is no file or folder.
func Load(stations func() (*course.Course, error), names ...string) ([]Source, error) {
	var sources []Source
	for _, name := range names {
		found, err := load(stations, name)
		if err != nil {
			return nil, err
		}
		// A folder may hold prose beside its transcripts. But what checks nothing must not pass.
		if !AnyRunnable(found) {
			return nil, exit.Errorf(exit.Usage,
				"%s:1: There is nothing to run. Put `$ lab ...` lines in a fenced block marked console.", found[0].Label)
		}
		sources = append(sources, found...)
	}
	return sources, nil
}

// AnyRunnable reports whether a replay of the sources would check anything.
func AnyRunnable(sources []Source) bool { return slices.ContainsFunc(sources, Source.runnable) }

func (s Source) runnable() bool {
	return slices.ContainsFunc(s.Commands(), func(c *worksheet.Command) bool { return !c.Wait })
}

func load(stations func() (*course.Course, error), name string) ([]Source, error) {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return loadStations(stations, name)
	case err != nil:
		return nil, unreadable(err)
	case !info.IsDir():
		source, err := loadFile(name)
		return []Source{source}, err
	}
	var sources []Source
	err = filepath.WalkDir(name+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return unreadable(err)
		}
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !strings.EqualFold(filepath.Ext(path), ".md") {
			return nil
		}
		source, err := loadFile(path)
		sources = append(sources, source)
		return err
	})
	if err == nil && len(sources) == 0 {
		err = exit.Errorf(exit.Usage,
			"The folder %s holds no .md file. Name a transcript, or a station from `lab stations`.", name)
	}
	return sources, err
}

// loadStations finds one station, or all of them by the name of the course's folder.
func loadStations(stations func() (*course.Course, error), name string) ([]Source, error) {
	c, err := stations()
	if err != nil {
		return nil, err
	}
	sheets := c.Stations
	if name != c.Folder {
		sheet, missing := c.Find(name)
		if missing != nil {
			return nil, exit.Errorf(exit.Usage,
				"There is no file, folder or station %q. Check the path, or see `lab stations`.", name)
		}
		sheets = []*worksheet.Sheet{sheet}
	}
	return Stations(c, sheets...), nil
}

// Stations makes transcripts of some of a course's worksheets.
func Stations(c *course.Course, sheets ...*worksheet.Sheet) []Source {
	var sources []Source
	for _, sheet := range sheets {
		sources = append(sources,
			Source{Document: sheet.Document, Label: c.Path(sheet), Embedded: true, Dir: c.Dir, Needs: sheet.Needs})
	}
	return sources
}

func loadFile(path string) (Source, error) {
	data, err := proc.ReadAtMost(path, worksheet.MaxSize+1)
	if err != nil {
		return Source{}, unreadable(err)
	}
	doc, err := worksheet.Parse(data)
	if err != nil {
		return Source{}, exit.Errorf(exit.Usage, "%s:%w", path, err)
	}
	return Source{Document: doc, Label: path, Dir: filepath.Dir(path), Needs: doc.DeclaredNeeds(), saved: data}, nil
}

func unreadable(err error) error {
	return exit.Errorf(exit.Usage, "The transcript cannot be read (%w). Check its path and permissions.", err)
}

func (s Source) save(expected map[*worksheet.Command][]string) error {
	data, err := s.Rewritten(expected)
	if err != nil {
		return err
	}
	now, err := proc.ReadAtMost(s.Label, worksheet.MaxSize+1)
	if err != nil {
		return unreadable(err)
	}
	if !bytes.Equal(now, s.saved) {
		return fmt.Errorf("%s changed while it was replayed, and was left as it is. Run the update again.", s.Label)
	}
	info, err := os.Stat(s.Label)
	if err != nil {
		return unreadable(err)
	}
	return outfile.Replace(s.Label, data, info.Mode())
}
