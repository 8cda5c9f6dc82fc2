package worksheet

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-shellwords"
	"golang.org/x/text/unicode/norm"

	"acklab/internal/event"
)

// Command is one prompt line of a console block, with what should follow it.
type Command struct {
	Line       int
	Text       string   // what follows `lab`; the whole line when Foreign
	Args       []string // Text, split
	Foreign    bool     // not a lab command; only in a block that never runs
	Background bool     // it ends in &
	Wait       bool     // it is `wait`
	Unordered  bool
	WhenShared WhenShared
	Expected   []Expected
	Code       int

	margin   string
	lastLine int
	hasCode  bool
}

// Expected is one line under a command.
type Expected struct {
	Line  int
	Text  string
	Skip  bool        // "...": any events
	Event event.Event // its values are patterns
}

var (
	// $, %, user@host:~$, PS>, PS C:\lab> and C:\lab>.
	promptPattern = regexp.MustCompile(`^(?:[$%]|[\w.-]+@[^$%]*[$%]|PS(?: [^>]*)?>|[A-Za-z]:\\[^>]*>)\s*`)
	labPattern    = regexp.MustCompile(`(?i)^(?:& *)?(?:\.[/\\])?(?:scripts[/\\])?lab(?:\.cmd|\.exe)?(?:\s+|$)`)
	codePattern   = regexp.MustCompile(`^\[\s*(\d{1,3})\s*\]$`)
)

func (b *Block) read(lines []string, start, end int, quoted bool) error {
	var faults []error
	for at := start; at < end; at++ {
		body := strings.TrimLeftFunc(lines[at], func(r rune) bool { return unicode.IsSpace(r) || (quoted && r == '>') })
		margin := strings.TrimSuffix(lines[at], body)
		line := unpaste(body)
		if err := b.readLine(line, margin, at+1); err != nil {
			faults = append(faults, &Error{at + 1, err.Error()})
		}
	}
	return errors.Join(faults...)
}

var plainSpaces = strings.NewReplacer("\u00a0", " ", "\u202f", " ")

// unpaste undoes what copying does unseen: odd spaces, colour codes, and accents split from their letters.
func unpaste(line string) string {
	line = plainSpaces.Replace(event.Uncolour(line))
	return norm.NFC.String(strings.TrimSpace(line))
}

func (b *Block) readLine(line, margin string, number int) error {
	if line == "" || strings.HasPrefix(line, "#") {
		return nil
	}
	if prompt := promptPattern.FindString(line); prompt != "" {
		if prompt == line {
			return nil // The empty prompt that ends a pasted session.
		}
		command := &Command{Line: number, lastLine: number, margin: margin, Unordered: b.Unordered, WhenShared: b.WhenShared}
		b.Commands = append(b.Commands, command)
		err := command.read(line[len(prompt):])
		if err != nil && b.NoRun {
			command.Foreign, err = command.Text == "", nil
			if command.Foreign {
				command.Text = line[len(prompt):]
			}
		}
		return err
	}
	switch {
	case b.NoRun && len(b.Commands) == 0:
		return nil
	case labPattern.MatchString(line) && !b.NoRun:
		return errors.New("This command has no prompt. Start it with `$ `.")
	case len(b.Commands) == 0:
		return errors.New("This output comes before any command. Put a line that starts with `$ lab` above it.")
	}
	command := b.Commands[len(b.Commands)-1]
	command.lastLine = number
	if err := command.expect(line, number); !b.NoRun {
		return err
	}
	return nil
}

func (c *Command) read(line string) error {
	c.Wait = line == "wait"
	if c.Wait {
		return nil
	}
	program := labPattern.FindString(line)
	if program == "" {
		return fmt.Errorf(
			"%.60q is not a lab command, and a transcript runs no shell. Mark its block `console norun` to only show it.", line)
	}
	c.Text, c.Background = strings.CutSuffix(line[len(program):], "&")
	c.Text = strings.TrimSpace(c.Text)
	if strings.HasSuffix(c.Text, `\`) || strings.HasSuffix(c.Text, "`") || strings.HasSuffix(c.Text, " ^") {
		return errors.New("This command goes on over the line's end. Put it on one line.")
	}
	parser := shellwords.Parser{ParseComment: true}
	var err error
	if c.Args, err = parser.Parse(c.Text); err != nil {
		return errors.New("This command has an unclosed quote or a bracket. Put plain quotes around the value that holds it.")
	}
	if parser.Position >= 0 {
		return errors.New("This command uses a pipe, a redirection or a list, and a transcript runs no shell. " +
			"Give each lab command a line, and quote such characters in a value.")
	}
	return nil
}

func (c *Command) expect(line string, number int) error {
	switch code := codePattern.FindStringSubmatch(line); {
	case c.Wait:
		return errors.New("`wait` prints nothing. Put the expected events under the command that ends in &.")
	case c.hasCode:
		return errors.New("This line follows the exit code, which must be a command's last. Move it up.")
	case code != nil:
		c.Code, _ = strconv.Atoi(code[1])
		c.hasCode = true
		return nil
	}
	if last := len(c.Expected) - 1; last >= 0 && !c.Expected[last].Skip && event.Continues(line) {
		line, number, c.Expected = c.Expected[last].Text+" "+line, c.Expected[last].Line, c.Expected[:last]
	}
	expected := Expected{Line: number, Text: line, Skip: line == "..." || line == "…"}
	var err error
	if !expected.Skip {
		expected.Event, err = event.Parse(line)
	}
	c.Expected = append(c.Expected, expected)
	if err != nil {
		return fmt.Errorf("%w. Write events as NAME key=value, and leave out what lab prints on stderr.", err)
	}
	return nil
}

// Flag returns the value that the command gives to a flag such as --namespace.
func (c *Command) Flag(name string) (value string, given bool) {
	for i, arg := range c.Args {
		if value, joined := strings.CutPrefix(arg, name+"="); joined {
			return value, true
		}
		if arg == name {
			return strings.Join(c.Args[i+1:min(i+2, len(c.Args))], ""), true
		}
	}
	return "", false
}

// Is reports whether the command is the one named by these words, such as broker start.
func (c *Command) Is(words ...string) bool {
	for i := 0; i < len(c.Args) && len(words) > 0; i++ {
		switch arg := c.Args[i]; {
		case arg == words[0]:
			words = words[1:]
		case !strings.HasPrefix(arg, "-") && (i == 0 || !strings.HasPrefix(c.Args[i-1], "-")):
			return false // Another command's name, not a flag or its value.
		}
	}
	return len(words) == 0
}

// ChangesGlobalPolicy reports whether the command sets or resets the policy of the whole broker.
func (c *Command) ChangesGlobalPolicy() bool {
	_, global := c.Flag("--all")
	return global && c.Is("policy") && !c.Is("policy", "show")
}
