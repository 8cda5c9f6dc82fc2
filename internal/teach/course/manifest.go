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

// ManifestFile makes a folder a course.
const ManifestFile = "course.toml"

const (
	largestManifest = 128 << 10
	newestFormat    = 1
	mostKeys        = 100
	mostStations    = 1000
	knownKeys       = "format, title, stations, language, engine, no-exercise and [marks]"
	nameRule        = "up to 64 lower-case letters (a to z), digits and -"
)

// A station's name is also a file's, a page's and an argument.
var namePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)

// manifest is course.toml.
type manifest struct {
	Format   int      `toml:"format"`
	Title    string   `toml:"title"`
	Stations []string `toml:"stations"`

	Language   string   `toml:"language"`
	Engine     string   `toml:"engine"`
	NoExercise []string `toml:"no-exercise"`
	Marks      *Weights `toml:"marks"`

	text         []byte
	stationLines []int
}

func parseManifest(data []byte) (manifest, error) {
	if len(data) > largestManifest {
		return manifest{}, faultAt(1, "The file is larger than 128 KiB. Keep only %s.", knownKeys)
	}
	lines, err := worksheet.Lines(data)
	if err != nil {
		return manifest{}, err
	}
	m := manifest{text: []byte(strings.Join(lines, "\n"))}
	if m.countKeys() > mostKeys { // To report each would take quadratic time.
		return manifest{}, faultAt(1, "The file has more than %d keys. Keep only %s.", mostKeys, knownKeys)
	}
	// The format is read alone first, since a newer one may have other keys and types.
	var version struct {
		Format int `toml:"format"`
	}
	if toml.Unmarshal(m.text, &version) == nil && version.Format > newestFormat {
		return m, faultAt(m.keyLine("format"), "The course has format %d, and this lab reads up to %d. Use a newer lab.",
			version.Format, newestFormat)
	}
	err = toml.NewDecoder(bytes.NewReader(m.text)).DisallowUnknownFields().Decode(&m)
	var faults []error
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, key := range unknown.Errors {
			line, _ := key.Position()
			faults = append(faults, faultAt(line, "This key is not known. %s", adviceOn(key.Key())))
		}
	} else if err != nil {
		return manifest{}, explainTOML(err)
	}
	if m.Format < 1 {
		faults = append(faults, faultAt(m.keyLine("format"), "The course names no format. Write format = %d.", newestFormat))
	}
	if strings.TrimSpace(m.Title) == "" {
		faults = append(faults, faultAt(m.keyLine("title"), `The course has no title. Write title = "...".`))
	}
	if count := len(m.Stations); count == 0 || count > mostStations {
		m.Stations = nil
		faults = append(faults, faultAt(m.keyLine("stations"),
			`The course has %d stations. List 1 to %d, as in stations = ["setup"].`, count, mostStations))
	}
	m.stationLines = m.linesOf("stations")
	for i := range m.Stations {
		faults = append(faults, m.faultInStation(i))
	}
	m.Language, m.Engine = strings.ToLower(m.Language), strings.ToLower(m.Engine)
	return m, errors.Join(append(faults, m.faultsInSettings()...)...)
}

func adviceOn(unknown toml.Key) string {
	if len(unknown) > 1 && unknown[0] == marksKey {
		return "Under [marks], use steps, quiz, reflect and exercise. Every other key belongs above that line."
	}
	return "Use " + knownKeys + "."
}

func explainTOML(err error) error {
	line := 1
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = located.Position()
		if key := located.Key(); len(key) > 0 && key[0] == marksKey {
			return faultAt(line, "This line cannot be read (%v). Under [marks], write numbers, as in steps = 20.", err)
		}
	}
	return faultAt(line,
		`This line cannot be read (%v). The file needs format = 1, title = "..." and stations = ["...", "..."].`, err)
}

func (m manifest) faultInStation(i int) error {
	switch name := m.Stations[i]; {
	case !validName(name):
		return faultAt(m.stationLine(i), "%.80q cannot be a station's name. Use %s, with no folder and no .md.",
			name, nameRule)
	case name == "index" || name == "live":
		return faultAt(m.stationLine(i), "%q is one of the guide's own pages. Give the station another name.", name)
	case slices.Index(m.Stations, name) < i:
		return faultAt(m.stationLine(i), "%q is listed twice. Remove one.", name)
	}
	return nil
}

func validName(name string) bool { return len(name) <= 64 && namePattern.MatchString(name) }

func (m manifest) countKeys() (keys int) {
	var parser unstable.Parser
	for parser.Reset(m.text); parser.NextExpression(); {
		keys++
	}
	return keys
}

func (m manifest) keyLine(key string) int { return m.linesOf(key)[0] }

func (m manifest) stationLine(index int) int {
	return m.stationLines[min(index+1, len(m.stationLines)-1)]
}

// linesOf returns a key's line, then that of each item in its list. A key that is absent is blamed on line 1.
func (m manifest) linesOf(key string) []int {
	var parser unstable.Parser
	for parser.Reset(m.text); parser.NextExpression(); {
		pair := parser.Expression()
		if pair.Kind != unstable.KeyValue && pair.Kind != unstable.Table {
			continue
		}
		name := pair.Key()
		if !name.Next() || !strings.EqualFold(string(name.Node().Data), key) {
			continue
		}
		lines := []int{parser.Shape(name.Node().Raw).Start.Line}
		if pair.Kind == unstable.Table {
			return lines
		}
		for items := pair.Value().Children(); items.Next() && len(lines) <= mostStations; {
			lines = append(lines, parser.Shape(items.Node().Raw).Start.Line)
		}
		return lines
	}
	return []int{1}
}
