package worksheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Need is something that a station cannot be done without.
type Need string

// What a worksheet may list under `needs`.
const (
	OwnBroker Need = "own-broker"
	Artemis   Need = "artemis"
	Java      Need = "java"
)

// FrontMatter is the YAML between two `---` lines at the top of a worksheet. All of it is optional.
type FrontMatter struct {
	Needs     []Need
	Exercise  string     // its name in the table of exercises, or its folder's
	Languages []Language // in which the exercise is offered; the first is the default
	Alias     string     // a second name for the station
	Own       OwnExercise
	Lines     map[string]int // of each key that is given
}

var (
	keyPattern       = regexp.MustCompile(`(?m)^\s*[\w-]+\s*:`)
	yamlErrorPattern = regexp.MustCompile(`^yaml: line (\d+): (.*)`)
)

const largestFrontMatter = 16 << 10

func isRule(line string) bool { return strings.TrimSpace(line) == "---" }

// findFrontMatter returns the indexes of its first line and of the line after its last; both are 0 if there is none.
// Two horizontal rules around prose or a code block are not front matter, so no command is ever hidden.
func findFrontMatter(lines []string) (start, end int) {
	start = slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if start < 0 || !isRule(lines[start]) {
		return 0, 0
	}
	length := slices.IndexFunc(lines[start+1:], isRule)
	if length < 0 {
		return 0, 0
	}
	inside := lines[start+1 : start+1+length]
	text := strings.TrimSpace(strings.Join(inside, "\n"))
	if slices.ContainsFunc(inside, fencePattern.MatchString) || (text != "" && !keyPattern.MatchString(text)) {
		return 0, 0
	}
	return start, start + length + 2
}

// frontMatter is strict, so only a station asks for it: any other transcript may carry another tool's keys.
func (d *Document) frontMatter() (front FrontMatter, err error) {
	start, end := findFrontMatter(d.lines)
	if end == 0 {
		return front, nil
	}
	// Empty lines stand for what is above, so that YAML's line numbers are the file's.
	text := strings.Repeat("\n", start+1) + strings.Join(d.lines[start+1:end-1], "\n")
	if len(text)-start > largestFrontMatter {
		return front, &Error{start + 1, "The front matter is larger than 16 KiB. Keep only its few keys."}
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		line, reason := start+1, err.Error()
		if located := yamlErrorPattern.FindStringSubmatch(reason); located != nil {
			line, _ = strconv.Atoi(located[1])
			reason = located[2]
		}
		return front, &Error{line, "The front matter cannot be read (" + reason + "). Write one `key: value` a line."}
	}
	if len(root.Content) == 0 {
		return front, nil
	}
	pairs := root.Content[0]
	if pairs.Kind != yaml.MappingNode {
		return front, &Error{
			pairs.Line, "The front matter cannot be read. Write one `key: value` a line, with a space after the colon.",
		}
	}
	front.Lines = map[string]int{}
	var faults []error
	for pair := range slices.Chunk(pairs.Content, 2) {
		key, value := pair[0], pair[1]
		if front.Lines[key.Value] > 0 {
			faults = append(faults, &Error{key.Line, key.Value + " is given twice. Remove one."})
			continue
		}
		front.Lines[key.Value] = key.Line
		faults = append(faults, front.set(key, value))
	}
	return front, errors.Join(faults...)
}

func (f *FrontMatter) set(key, value *yaml.Node) (err error) {
	if slices.ContainsFunc(append([]*yaml.Node{key}, itemsOf(value)...), func(node *yaml.Node) bool {
		return node.Kind == yaml.AliasNode
	}) {
		return &Error{key.Line, "The front matter takes no YAML aliases. Write the value out."}
	}
	switch key.Value {
	case "needs":
		f.Needs, err = needsIn(value)
	case "exercise":
		f.Exercise, err = nameIn(value)
	case "languages":
		f.Languages, err = languagesIn(value)
	case "alias":
		f.Alias, err = nameIn(value)
	case "promise":
		f.Own.Promise, err = nameIn(value)
	case "command":
		f.Own.Command, err = commandIn(value)
	case "body":
		f.Own.Body, err = fileIn(value)
	case "effects":
		f.Own.Effects, err = textIn(value)
	case "trials":
		f.Own.Trials, err = namesIn(value)
	default:
		err = &Error{
			key.Line,
			fmt.Sprintf("%.80q is not a key of the front matter. "+
				"Use needs, exercise, languages, alias, promise, command, body, effects or trials.", key.Value),
		}
	}
	return err
}

func nameIn(value *yaml.Node) (string, error) {
	if value.Kind != yaml.ScalarNode || len(strings.Fields(value.Value)) != 1 {
		return "", &Error{value.Line, "One name belongs here. Write it after the colon, or remove the line."}
	}
	return value.Value, nil
}

func namesIn(value *yaml.Node) (names []string, err error) {
	for _, item := range itemsOf(value) {
		name, err := nameIn(item)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// itemsOf takes a single value for a list of one.
func itemsOf(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

func needsIn(value *yaml.Node) (needs []Need, err error) {
	for _, item := range itemsOf(value) {
		need := Need(item.Value)
		if !slices.Contains([]Need{OwnBroker, Artemis, Java}, need) {
			return nil, &Error{
				item.Line,
				fmt.Sprintf("%.80q is not a need. Choose from [%s, %s, %s], in brackets.", need, OwnBroker, Artemis, Java),
			}
		}
		needs = append(needs, need)
	}
	return needs, nil
}
