// Package course loads a course: a folder with a manifest, and a worksheet for each station.
package course

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/worksheet"
	"acklab/worksheets"
)

// RootFolder is where a lab root keeps its course.
const RootFolder = "worksheets"

// Course is a folder's stations.
type Course struct {
	Title    string
	Folder   string             // as messages name it
	Dir      string             // the absolute path; "" for the embedded course
	Stations []*worksheet.Sheet // in teaching order
	Language string             // as for --lang; "" leaves the choice to each student
	Engine   string             // that `broker start` starts; "" likewise
	Marks    *Weights           // nil for a course with no marks

	manifest manifest
	files    fs.FS
	borrowed []string // the built-in stations that it lists
	faults   []error
}

// Builtin loads the course that is embedded in lab.
func Builtin() (*Course, error) { return Load(worksheets.Files, RootFolder) }

// IsBuiltin reports whether a folder has the manifest of the embedded course.
func IsBuiltin(dir string) bool {
	theirs, _ := readFile(os.DirFS(dir), ManifestFile)
	ours, _ := readFile(worksheets.Files, ManifestFile)
	return bytes.Equal(theirs, ours)
}

// Open loads the course in dir, which messages call folder.
func Open(dir, folder string) (*Course, error) {
	c, err := Load(os.DirFS(dir), filepath.ToSlash(folder))
	if err != nil {
		return nil, err
	}
	c.Dir, err = filepath.Abs(dir)
	return c, err
}

// Load reads the course at the root of files.
// An error has a line for each fault, which starts with the file, under the name folder, and the line.
func Load(files fs.FS, folder string) (*Course, error) {
	c := read(files, folder)
	if err := c.err(); err != nil {
		return nil, err
	}
	return c, nil
}

// read keeps what it can of a faulty course, so that the rest can be checked too.
func read(files fs.FS, folder string) *Course {
	c := &Course{Folder: folder, files: files}
	data, err := readFile(files, ManifestFile)
	if err != nil {
		c.blame(ManifestFile, faultAt(1,
			"The file cannot be read (%v). A course's folder needs it, to list the stations. `lab course new` makes one.", err))
		return c
	}
	m, err := parseManifest(data)
	c.blame(ManifestFile, err)
	c.manifest, c.Title, c.Language, c.Engine, c.Marks = m, m.Title, m.Language, m.Engine, m.Marks
	for i, name := range m.Stations {
		if m.faultInStation(i) != nil {
			continue
		}
		file := name + ".md"
		data, err := readFile(files, file)
		if builtin, missing := readFile(worksheets.Files, file); errors.Is(err, fs.ErrNotExist) && missing == nil {
			data, err, c.borrowed = builtin, nil, append(c.borrowed, name)
		}
		if err != nil {
			c.blame(ManifestFile, faultAt(m.stationLine(i),
				"%s cannot be read (%v). Put it beside this file, or take %q off the list.", file, err, name))
			continue
		}
		sheet, err := worksheet.ParseSheet(name, data)
		if sheet != nil {
			err = errors.Join(err, c.checkAlias(sheet, m), c.checkExercise(sheet))
			m.fit(sheet)
			c.Stations = append(c.Stations, sheet)
		}
		c.blame(file, err)
	}
	return c
}

// readFile stops just past the size limit, which the parsers then report.
func readFile(files fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(files, name)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failed.Err
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a plain file")
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, worksheet.MaxSize+1))
}

func (c *Course) checkAlias(sheet *worksheet.Sheet, m manifest) error {
	if sheet.Alias == "" {
		return nil
	}
	if !validName(sheet.Alias) {
		return faultAt(sheet.Lines["alias"], "%.80q cannot be an alias. Use %s.", sheet.Alias, nameRule)
	}
	if _, err := c.Find(sheet.Alias); err == nil || slices.Contains(m.Stations, sheet.Alias) {
		return faultAt(sheet.Lines["alias"], "%q already names a station. Choose another alias.", sheet.Alias)
	}
	return nil
}

func faultAt(line int, format string, args ...any) error {
	return &worksheet.Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

func (c *Course) blame(file string, err error) {
	for _, fault := range worksheet.Faults(err) {
		c.faults = append(c.faults, fmt.Errorf("%s:%s", path.Join(c.Folder, file), event.Printable(fault.Error())))
	}
}

const mostFaultsShown = 100

func (c *Course) err() error {
	shown := c.faults
	if len(shown) == 0 {
		return nil
	}
	if more := len(shown) - mostFaultsShown; more > 0 {
		shown = append(shown[:mostFaultsShown:mostFaultsShown], fmt.Errorf("There are %d more faults.", more))
	}
	return exit.Errorf(exit.Usage, "%w", errors.Join(shown...))
}

// Borrows reports whether a station is a built-in one that the course only lists.
func (c *Course) Borrows(sheet *worksheet.Sheet) bool { return slices.Contains(c.borrowed, sheet.Name) }

// Path is where a station's worksheet is, as messages name it.
func (c *Course) Path(sheet *worksheet.Sheet) string {
	if c.Borrows(sheet) {
		return path.Join(RootFolder, sheet.Name+".md")
	}
	return path.Join(c.Folder, sheet.Name+".md")
}

// Names lists the stations in teaching order.
func (c *Course) Names() []string {
	names := make([]string, len(c.Stations))
	for i, sheet := range c.Stations {
		names[i] = sheet.Name
	}
	return names
}

// Projects lists the folders of all its exercises, under exercises/.
func (c *Course) Projects() (projects []string) {
	for _, sheet := range c.Stations {
		projects = append(projects, Projects(sheet)...)
	}
	return projects
}

// Find returns the station with that name or alias, in any case.
func (c *Course) Find(name string) (*worksheet.Sheet, error) {
	wanted := strings.ToLower(name)
	for _, sheet := range c.Stations {
		if wanted == sheet.Name || (wanted != "" && wanted == sheet.Alias) {
			return sheet, nil
		}
	}
	return nil, exit.Errorf(exit.Usage, "%q is not a station. Choose from %s.", name, strings.Join(c.Names(), ", "))
}
