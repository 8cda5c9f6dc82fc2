package training

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"acklab/internal/teach/language"
)

// Answer is a function that a student writes.
type Answer struct {
	File      string // under exercises/ and solutions/
	Function  string
	Signature string // what follows the function's name
}

func (a Answer) folder() string { return path.Dir(a.File) }

// overlay shows Go the student's files, wherever they are, in place of the lab root's exercises.
type overlay struct {
	root, exercises string
	scratch         string
	answers         []Answer
	replace         map[string]string // "" hides a file
	broken          map[string]string
}

func newOverlay(root, exercises, scratch string, answers []Answer) (*overlay, error) {
	o := &overlay{root, exercises, scratch, answers, map[string]string{}, map[string]string{}}
	for _, from := range []string{filepath.Join(root, "exercises"), exercises} {
		err := filepath.WalkDir(from+string(filepath.Separator), func(file string, entry os.DirEntry, err error) error {
			if err != nil {
				return err
			}
			name, err := filepath.Rel(from, file)
			if _, other := language.Find(name); other && entry.IsDir() {
				return filepath.SkipDir // It holds no answer in Go, and its tools may be changing it.
			}
			if filepath.Ext(file) != ".go" || entry.IsDir() {
				return err
			}
			o.replace[o.inRoot(name)] = ""
			if from == exercises {
				o.replace[o.inRoot(name)] = file
			}
			return err
		})
		if err != nil && from == exercises {
			return nil, fmt.Errorf("Your exercises cannot be read (%w). Check that folder's permissions.", err)
		}
	}
	for _, answer := range answers {
		if _, err := os.Stat(filepath.Join(exercises, answer.folder())); err != nil {
			o.broken[answer.File] = "  The file is missing."
		}
	}
	return o, nil
}

func (o *overlay) inRoot(name string) string { return filepath.Join(o.root, "exercises", name) }

// standInForBlamed marks the answers that Go's complaints are about, and reports whether there was a new one.
// A complaint about an answer's own file or function spares its neighbour in the same folder.
func (o *overlay) standInForBlamed(complaints string) bool {
	complaints = filepath.ToSlash(complaints)
	for _, mention := range []func(Answer) string{
		func(a Answer) string {
			return "exercises/" + a.File + `:|main\.go:.*\b` + a.folder() + `\.` + a.Function + `\b`
		},
		func(a Answer) string { return "exercises/" + a.folder() + `\b` },
	} {
		before := len(o.broken)
		for _, answer := range o.answers {
			lines := regexp.MustCompile(`(?m)^[^#\n]*(?:`+mention(answer)+`).*\n?`).FindAllString(complaints, -1)
			if _, known := o.broken[answer.File]; !known && len(lines) > 0 {
				o.broken[answer.File] = indent(pathPattern.ReplaceAllString(strings.Join(lines, ""), "exercises/"))
			}
		}
		if len(o.broken) > before {
			return true
		}
	}
	return false
}

// Go gives paths from the lab root, which may be far from the student's folder.
var pathPattern = regexp.MustCompile(`(?m)^(?:\.\.|/|[A-Za-z]:/).*?/exercises/`)

// write saves the overlay and the stand-ins, and returns the file for go build.
func (o *overlay) write() (string, error) {
	for _, answer := range o.answers {
		sound := func(other Answer) bool { return other.folder() == answer.folder() && o.broken[other.File] == "" }
		if slices.ContainsFunc(o.answers, sound) {
			continue
		}
		for file := range o.replace { // The fault may be in a file of helpers.
			if filepath.Dir(file) == o.inRoot(answer.folder()) {
				o.replace[file] = ""
			}
		}
	}
	for _, answer := range o.answers {
		if o.broken[answer.File] == "" {
			continue
		}
		standIn := filepath.Join(o.scratch, strings.ReplaceAll(answer.File, "/", "-"))
		source := fmt.Sprintf("package %s\nimport \"acklab/internal/kit\"\nfunc %s%s { panic(%q) }\n",
			answer.folder(), answer.Function, answer.Signature, answer.File+" does not compile")
		if err := os.WriteFile(standIn, []byte(source), 0o600); err != nil {
			return "", err
		}
		o.replace[o.inRoot(answer.File)] = standIn
	}
	file := filepath.Join(o.scratch, "overlay.json")
	encoded, _ := json.Marshal(map[string]any{"Replace": o.replace})
	return file, os.WriteFile(file, encoded, 0o600)
}
