package worksheet

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"
	"unicode"

	"github.com/mattn/go-shellwords"
	"go.yaml.in/yaml/v3"
)

// OwnExercise is one that the front matter defines, where the lab's own are defined in Go.
type OwnExercise struct {
	Promise string   // as for `lab check --promise`; "" if the station has no such exercise
	Command []string // starts the worker in its folder; without one, its language says how
	Body    string   // a file in the course's folder, with the message to send
	Effects string   // a shell command that lists the worker's effects
	Trials  []string // as for `lab check --trial`; without them it has a station's usual ones
}

// IsOwn reports whether the front matter defines the station's exercise.
func (f FrontMatter) IsOwn() bool { return f.Own.Promise != "" }

func textIn(value *yaml.Node) (string, error) {
	text := strings.TrimSpace(value.Value)
	if value.Kind != yaml.ScalarNode || value.Tag != "!!str" || text == "" ||
		strings.ContainsFunc(text, unicode.IsControl) {
		return "", &Error{
			value.Line, "One line of text belongs here. Write it after the colon, in quotes if it starts with a sign.",
		}
	}
	return text, nil
}

func commandIn(value *yaml.Node) ([]string, error) {
	text, err := textIn(value)
	if err != nil {
		return nil, err
	}
	var parser shellwords.Parser
	args, err := parser.Parse(text)
	if err != nil || parser.Position >= 0 || len(args) == 0 {
		return nil, &Error{
			value.Line,
			"This is not one program with its arguments, and no shell runs it. " +
				"Close its quotes, and put any pipe or list in a script.",
		}
	}
	return args, nil
}

func fileIn(value *yaml.Node) (string, error) {
	name, err := textIn(value)
	name = strings.TrimPrefix(name, "./")
	if err == nil && (!fs.ValidPath(name) || strings.Contains(name, `\`)) {
		err = &Error{value.Line, "This is no file in the course's folder. Write its path from there, with / and no two dots."}
	}
	return name, err
}

// settleOwn names the exercise after the station, and refuses keys that would have no effect.
func (s *Sheet) settleOwn() (err error) {
	if s.IsOwn() {
		s.Exercise = cmp.Or(s.Exercise, s.Name)
		if s.Lines["command"] == 0 && s.Lines["languages"] == 0 {
			return &Error{
				s.Lines["promise"], "Nothing says how to start the worker. Add `command: ...`, or `languages: [Python]`.",
			}
		}
	}
	for _, key := range []string{"command", "body", "effects"} {
		if line := s.Lines[key]; line > 0 && s.Lines["promise"] == 0 {
			err = errors.Join(err, &Error{
				line, key +
					" belongs to an exercise of your own, which needs a promise. Add `promise: once` or `promise: at-least-once`.",
			})
		}
	}
	return err
}
