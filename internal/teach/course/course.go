// Package course loads a course: a folder with a manifest, and a worksheet for each station.
package course

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"acklab/internal/platform/exit"
	"acklab/internal/teach/worksheet"
	"acklab/worksheets"
)

// Course is a folder's stations.
type Course struct {
	Title    string
	Folder   string             // as messages name it
	Stations []*worksheet.Sheet // in teaching order
}

// Builtin loads the course that is embedded in lab.
func Builtin() (*Course, error) { return Load(worksheets.Files, "worksheets") }

// Load reads the course at the root of files. An error starts with the file, under the name folder, and the line.
func Load(files fs.FS, folder string) (*Course, error) {
	c := &Course{Folder: folder}
	data, err := readFile(files, manifestFile)
	if err != nil {
		return nil, c.faultIn(manifestFile, faultAt(1, "The file cannot be read (%v). A course's folder needs it, to list the stations.", err))
	}
	m, err := parseManifest(data)
	if err != nil {
		return nil, c.faultIn(manifestFile, err)
	}
	c.Title = m.Title
	for i, name := range m.Stations {
		file := name + ".md"
		data, err := readFile(files, file)
		if err != nil {
			return nil, c.faultIn(manifestFile, faultAt(m.stationLine(i), "%s cannot be read (%v). Put it beside this file, or take %q off the list.", file, err, name))
		}
		sheet, err := worksheet.ParseSheet(name, data)
		if err == nil {
			err = c.checkAlias(sheet, m)
		}
		if err != nil {
			return nil, c.faultIn(file, err)
		}
		c.Stations = append(c.Stations, sheet)
	}
	return c, nil
}

// readFile stops just past the size limit, which the parsers then report.
func readFile(files fs.FS, name string) ([]byte, error) {
	file, err := files.Open(name)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failed.Err
	} else if err != nil {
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
		return faultAt(sheet.AliasLine, "%.80q cannot be an alias. Use %s.", sheet.Alias, nameRule)
	}
	if _, err := c.Find(sheet.Alias); err == nil || slices.Contains(m.Stations, sheet.Alias) {
		return faultAt(sheet.AliasLine, "%q already names a station. Choose another alias.", sheet.Alias)
	}
	return nil
}

func faultAt(line int, format string, args ...any) error {
	return &worksheet.Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

func (c *Course) faultIn(file string, fault error) error {
	return exit.Errorf(exit.Usage, "%s:%w", path.Join(c.Folder, file), fault)
}

// Path is where a station's worksheet is, as messages name it.
func (c *Course) Path(sheet *worksheet.Sheet) string { return path.Join(c.Folder, sheet.Name+".md") }

// Names lists the stations in teaching order.
func (c *Course) Names() []string {
	names := make([]string, len(c.Stations))
	for i, sheet := range c.Stations {
		names[i] = sheet.Name
	}
	return names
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
