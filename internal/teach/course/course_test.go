package course

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"acklab/internal/platform/exit"
	"acklab/internal/teach/worksheet"
	"acklab/worksheets"
)

const (
	head     = "format = 1\ntitle = \"Mine\"\n"
	listsOne = head + "stations = [\n  \"one\",\n]\n"
	top      = "# One\n\n- **Goal:** Learn.\n- **Duration:** 5 minutes\n"
	front    = "---\nalias: o\nneeds: [artemis, java]\nexercise: once-only\n---\n"
	own      = "---\npromise: once\ncommand: a\n"
	quiz     = top + "## Questions\n### Why?\n\n"
	block    = "```console\n$ lab version\n```\n"
)

func load(manifest, sheet string) (*Course, error) {
	return Load(fstest.MapFS{"course.toml": {Data: []byte(manifest)}, "one.md": {Data: []byte(sheet)}}, "mine")
}

func TestANewStationIsAWorksheetAndALine(t *testing.T) {
	files := fstest.MapFS{"extra.md": {Data: []byte(top + block)}}
	names, _ := fs.Glob(worksheets.Files, "*")
	for _, name := range names {
		data, _ := fs.ReadFile(worksheets.Files, name)
		files[name] = &fstest.MapFile{Data: data}
	}
	files["course.toml"].Data = []byte(strings.Replace(string(files["course.toml"].Data), `"setup",`,
		"\"setup\",\n\"extra\",", 1))
	c, err := Load(files, "mine")
	if err != nil {
		t.Fatal(err)
	}
	sheet, err := c.Find("Extra")
	if err != nil || c.Names()[1] != "extra" || sheet.Goal != "Learn." || sheet.Exercise != "" ||
		len(sheet.Commands()) != 1 {
		t.Fatalf("%v, %+v, %v", c.Names(), sheet, err)
	}
	if _, err := c.Find(""); err == nil {
		t.Error("an empty name found a station")
	}
}

func TestFrontMatterIsReadHiddenAndKept(t *testing.T) {
	c, err := load(listsOne, front+top+block)
	if err != nil {
		t.Fatal(err)
	}
	sheet, err := c.Find("o")
	if err != nil || sheet.Exercise != "once-only" ||
		!slices.Equal(sheet.Needs, []worksheet.Need{worksheet.Artemis, worksheet.Java}) {
		t.Fatalf("%+v, %v", sheet, err)
	}
	if page := (worksheet.Terminal{}).Render(sheet.Parts...); !strings.HasPrefix(page, "One\n") {
		t.Errorf("the page is %q", page)
	}
	command := sheet.Commands()[0]
	updated, err := sheet.Rewritten(map[*worksheet.Command][]string{command: {"VERSION"}})
	if command.Line != 11 || err != nil || string(updated) != front+top+"```console\n$ lab version\nVERSION\n```\n" {
		t.Errorf("line %d, %q, %v", command.Line, updated, err)
	}
}

func TestRulesAroundABlockHideNoCommand(t *testing.T) {
	if doc, err := worksheet.Parse([]byte("---\nNote: first\n" + block + "---\n")); err != nil ||
		len(doc.Commands()) != 1 {
		t.Fatalf("%+v, %v", doc, err)
	}
}

func TestPastedSpacesHideNoQuestion(t *testing.T) {
	c, err := load(listsOne, top+strings.ReplaceAll("## Questions\n### Why?\n- [ ] a\n  > No.\n- [x] b\n", " ", "\u00a0"))
	if err != nil {
		t.Fatal(err)
	}
	if questions := c.Stations[0].Questions(); len(questions) != 1 || len(questions[0].Options) != 2 ||
		questions[0].Options[0].Feedback != "No." {
		t.Errorf("%+v", questions)
	}
}

var faults = []struct{ manifest, sheet, want string }{
	{"", top, "course.toml:1: The course names no format"},
	{"\nformat = 2\nstations = 7\nnew = 1", top, "course.toml:2: The course has format 2"},
	{"format = 1", top, "course.toml:1: The course has no title"},
	{head + "stations = []", top, "course.toml:3: The course has 0 stations"},
	{head + "stations = [one]", top, "course.toml:3: This line cannot be read"},
	{listsOne + "colour = 1", top, "course.toml:6: This key is not known"},
	{head + "stations = [\n'one',\n'a/one']", top, `course.toml:5: "a/one" cannot be`},
	{head + "stations = [\n'one',\n'one']", top, `course.toml:5: "one" is listed twice`},
	{head + "stations = [\n'one', # 'two'\n'two']", top, "course.toml:5: two.md cannot be read"},
	{head + "stations = ['index']", top, `course.toml:3: "index" is one of the guide's`},
	{listsOne, "", "one.md:1: The worksheet is empty"},
	{listsOne, front + "\nProse.", "one.md:7: The worksheet has no title"},
	{listsOne, "# One", "one.md:1: The goal or the duration"},
	{listsOne, front + top + "## Predict\n## Run", "one.md:10: The Predict section has no list"},
	{listsOne, quiz + "- [x] a\n  > Yes.\n- b", "one.md:10: This option lacks its box"},
	{listsOne, quiz + strings.Repeat("- [x] a\n", 9), "one.md:16: A question has at most 8"},
	{listsOne, quiz + "- [ ] a", "one.md:6: This question has no right answer"},
	{listsOne, quiz + "- [x] a\n## Questions", "one.md:9: This is a second Questions"},
	{listsOne, top + "## Questions\nProse.", "one.md:6: This belongs to no question"},
	{listsOne, "---\nalias: o\n" + top, "one.md:1: This is not front matter"},
	{listsOne, "---\nalias: o\nneeds: a: b\n---\n" + top, "one.md:3: The front matter cannot be read"},
	{listsOne, "---\nalias:o\n---\n" + top, "one.md:2: The front matter cannot be read"},
	{listsOne, "---\nalias: o\nalias: p\n---\n" + top, "one.md:3: alias is given twice"},
	{listsOne, "---\nneed: java\n---\n" + top, `one.md:2: "need" is not a key`},
	{listsOne, "---\nneeds: coffee\n---\n" + top, `one.md:2: "coffee" is not a need`},
	{listsOne, "---\nexercise: [a]\n---\n" + top, "one.md:2: One name belongs here"},
	{listsOne, "---\nalias: one\n---\n" + top, `one.md:2: "one" already names a station`},
	{listsOne, "---\nalias: a/b\n---\n" + top, `one.md:2: "a/b" cannot be an alias`},
	{listsOne, "---\nalias: &a b\nexercise: *a\n---\n" + top, "one.md:3: The front matter takes no YAML aliases"},
	{listsOne, "---\nexercise: mine\n---\n" + top, `one.md:2: The lab has no exercise "mine"`},
	{listsOne, "---\ncommand: a\n---\n" + top, "one.md:2: command belongs to an exercise of your own"},
	{listsOne, "---\npromise: once\n---\n" + top, "one.md:2: Nothing says how to start"},
	{listsOne, "---\npromise: once\nlanguages: [Go]\n---\n" + top, "one.md:3: The lab cannot start a worker in Go"},
	{listsOne, "---\npromise: once\ncommand: a | b\n---\n" + top, "one.md:3: This is not one program"},
	{listsOne, own + "body: ../a\n---\n" + top, "one.md:4: This is no file in the course's folder"},
	{listsOne, own + "body: course.toml\n---\n" + top, "one.md:4: course.toml does not hold {businessId}"},
	{listsOne, own + "exercise: ../a\n---\n" + top, `one.md:4: "../a" cannot name`},
	{listsOne, top + "## predict\n1. What?", "one.md:5: This section would be read as plain text"},
	{listsOne, top + "\n" + strings.Repeat("> ", 21), "one.md:6: Lists and quotes are nested"},
	{listsOne, top + "\n" + strings.Repeat("|a", 50), "one.md:6: This row has more than"},
	{listsOne, top + "\n" + strings.Repeat("[", 17<<10), "one.md:6: The text goes on"},
	{listsOne, top + strings.Repeat("\n", 256<<10), "one.md:1: The worksheet is larger"},
	{listsOne, top + strings.Repeat("## a\n", 5000), "one.md:5001: The worksheet has more than"},
	{listsOne + strings.Repeat("[[a]]\n", 101), top, "course.toml:1: The file has more than 100 keys"},
}

func TestAFaultNamesItsFileAndLine(t *testing.T) {
	for _, fault := range faults {
		if _, err := load(fault.manifest, fault.sheet); exit.CodeOf(err) != exit.Usage ||
			!strings.HasPrefix(err.Error(), "mine/"+fault.want) {
			t.Errorf("got %v, want %s", err, fault.want)
		}
	}
	if _, err := Load(fstest.MapFS{}, "mine"); err == nil || !strings.HasPrefix(err.Error(), "mine/course.toml:1: ") {
		t.Errorf("with no manifest: %v", err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(listsOne, front+quiz+"- [x] a\n  > Yes.\n## Predict\n1. What?\n## Run\n"+block+"## Hints\n### First\n")
	for _, fault := range faults {
		f.Add(fault.manifest, fault.sheet)
	}
	located := regexp.MustCompile(`^mine/(course\.toml|one\.md):[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, manifest, text string) {
		c, err := load(manifest, text)
		if err != nil {
			if !located.MatchString(err.Error()) {
				t.Fatalf("no file and line in: %v", err)
			}
			return
		}
		sheet := c.Stations[0]
		sheet.Hints()
		sheet.Experiments()
		worksheet.Terminal{Expected: true}.Render(sheet.Parts...)
	})
}
