package course

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"acklab/internal/teach/worksheet"
)

const (
	manifestFile = "course.toml"
	newestFormat = 1
	mostStations = 1000
	nameRule     = "up to 64 lower-case letters (a to z), digits and -"
)

// A station's name is also a file's, a page's and an argument.
var namePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)

// manifest is course.toml.
type manifest struct {
	Format   int      `toml:"format"`
	Title    string   `toml:"title"`
	Stations []string `toml:"stations"`

	text []byte
}

func parseManifest(data []byte) (manifest, error) {
	lines, err := worksheet.Lines(data)
	if err != nil {
		return manifest{}, err
	}
	m := manifest{text: []byte(strings.Join(lines, "\n"))}
	// The format is read alone first, since a newer one may have other keys and types.
	var version struct {
		Format int `toml:"format"`
	}
	if toml.Unmarshal(m.text, &version) == nil && version.Format > newestFormat {
		return m, faultAt(m.keyLine("format"), "The course has format %d, and this lab reads up to %d. Use a newer lab.", version.Format, newestFormat)
	}
	if err := toml.NewDecoder(bytes.NewReader(m.text)).DisallowUnknownFields().Decode(&m); err != nil {
		return m, explainTOML(err)
	}
	return m, m.check()
}

func explainTOML(err error) error {
	line := 1
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = located.Position()
	}
	if _, unknown := errors.AsType[*toml.StrictMissingError](err); unknown {
		return faultAt(line, "This key is not known. Use format, title and stations.")
	}
	return faultAt(line, `This line cannot be read (%v). The file needs format = 1, title = "..." and stations = ["...", "..."].`, err)
}

func (m manifest) check() error {
	switch {
	case m.Format < 1:
		return faultAt(m.keyLine("format"), "The course names no format. Write format = %d.", newestFormat)
	case strings.TrimSpace(m.Title) == "":
		return faultAt(m.keyLine("title"), `The course has no title. Write title = "...".`)
	case len(m.Stations) == 0 || len(m.Stations) > mostStations:
		return faultAt(m.keyLine("stations"), `The course has %d stations. List 1 to %d, as in stations = ["setup"].`, len(m.Stations), mostStations)
	}
	for i, name := range m.Stations {
		switch {
		case !validName(name):
			return faultAt(m.stationLine(i), "%.80q cannot be a station's name. Use %s, with no folder and no .md.", name, nameRule)
		case name == "index" || name == "live":
			return faultAt(m.stationLine(i), "%q is one of the guide's own pages. Give the station another name.", name)
		case slices.Index(m.Stations, name) < i:
			return faultAt(m.stationLine(i), "%q is listed twice. Remove one.", name)
		}
	}
	return nil
}

func validName(name string) bool { return len(name) <= 64 && namePattern.MatchString(name) }

func (m manifest) keyLine(key string) int { return m.linesOf(key)[0] }

func (m manifest) stationLine(index int) int {
	lines := m.linesOf("stations")
	return lines[min(index+1, len(lines)-1)]
}

// linesOf returns a key's line, then that of each item in its list. A key that is absent is blamed on line 1.
func (m manifest) linesOf(key string) []int {
	var parser unstable.Parser
	for parser.Reset(m.text); parser.NextExpression(); {
		pair := parser.Expression()
		if pair.Kind != unstable.KeyValue {
			continue
		}
		name := pair.Key()
		if !name.Next() || !strings.EqualFold(string(name.Node().Data), key) {
			continue
		}
		lines := []int{parser.Shape(name.Node().Raw).Start.Line}
		for items := pair.Value().Children(); items.Next() && len(lines) <= mostStations; {
			lines = append(lines, parser.Shape(items.Node().Raw).Start.Line)
		}
		return lines
	}
	return []int{1}
}
