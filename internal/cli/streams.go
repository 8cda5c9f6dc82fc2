package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/fatih/color"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/worksheet"
)

// streams are the terminal: events on stdout, everything else on stderr.
type streams struct {
	stdin          *bufio.Reader
	stdout, stderr io.Writer
	printer        event.Printer
	listener       event.Sink   // optional; hears each event, however it is shown
	table          *table       // optional; takes the printer's place for a listing
	bar            *progressBar // optional; the latest that was shown
	abort          context.CancelCauseFunc
	program        string // how the user calls lab
}

// programForm is the platform's launcher, unless this is the lab on the user's PATH.
func programForm() string {
	if os.Getenv("LAB_ROOT") == "" && os.Args[0] == filepath.Base(os.Args[0]) {
		return "lab"
	}
	if runtime.GOOS == "windows" {
		return worksheet.WindowsProgram
	}
	return worksheet.UnixProgram
}

func newStreams(abort context.CancelCauseFunc) *streams {
	// fatih/color's writers also translate colours for old Windows consoles.
	s := &streams{
		stdin: bufio.NewReader(os.Stdin), stdout: color.Output, stderr: color.Error, abort: abort, program: programForm(),
	}
	s.printer.Out = s.stdout
	return s
}

// addFlags returns what applies the flags, once they are parsed.
func (s *streams) addFlags(root *cobra.Command) (apply func()) {
	colour := "auto"
	root.PersistentFlags().BoolVar(&s.printer.JSON, "json", false, "print events as JSON Lines")
	choiceVar(root.PersistentFlags(), &colour, "color", "colour the events", "auto", "always", "never")
	return func() {
		if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
			s.printer.Width = width
		}
		s.printer.Colour = colour == "always" || (colour == "auto" && !color.NoColor)
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// outputError ends a command whose events can no longer be seen.
type outputError struct{ error }

func (e outputError) explain() error {
	if errors.Is(e.error, syscall.EPIPE) {
		return exit.Silently(exit.Failure) // As after `| head`: the reader has had enough.
	}
	return fmt.Errorf("The output cannot be written (%w), so the command stopped. `lab evidence` shows what it had done.",
		e.error)
}

func (s *streams) emit(e event.Event) {
	s.hear(e)
	if s.table != nil {
		s.table.add(e)
	} else {
		s.printEvent(e)
	}
}

// hear is emit for an event that is shown in another form.
func (s *streams) hear(e event.Event) {
	if s.listener != nil {
		s.listener(e)
	}
}

func (s *streams) printEvent(e event.Event) {
	if err := s.printer.Print(e); err != nil {
		s.abort(outputError{err})
	}
}

// emitAside is for a broker, which must serve on when its terminal is paused or gone.
// Lines that then find no room are dropped: `broker log` has them all.
func (s *streams) emitAside() (emit event.Sink, flush func()) {
	waiting, flushed := make(chan event.Event, 10_000), make(chan struct{})
	go func() {
		for e := <-waiting; e.Name != ""; e = <-waiting {
			_ = s.printer.Print(e)
		}
		close(flushed)
	}()
	emit = func(e event.Event) {
		select {
		case waiting <- e:
		default:
		}
	}
	return emit, func() {
		emit(event.Event{})
		select {
		case <-flushed:
		case <-time.After(5 * time.Second):
		}
	}
}

// print writes prose that is itself the command's result.
func (s *streams) print(text string) {
	if _, err := io.WriteString(s.stdout, text); err != nil {
		s.abort(outputError{err})
	}
}

// say explains on stderr. Under a launcher, the commands that it suggests take the launcher's form.
func (s *streams) say(format string, args ...any) {
	text := event.Printable(fmt.Sprintf(format, args...))
	if os.Getenv("LAB_ROOT") != "" {
		text = worksheet.Reword(text, s.program)
	}
	s.narrate(text + "\n")
}

// narrate writes text that is already fit for a terminal to stderr.
func (s *streams) narrate(text string) { _, _ = io.WriteString(s.stderr, text) }

// ask prompts for one line. It returns io.EOF when nobody is there to answer.
func (s *streams) ask(ctx context.Context, prompt string) (string, error) {
	if s.bar != nil {
		defer s.bar.pause()()
	}
	s.narrate(prompt)
	answer := make(chan string, 1)
	go func() {
		defer close(answer)
		if line, err := s.stdin.ReadString('\n'); err == nil || line != "" {
			answer <- strings.TrimSpace(line)
		}
	}()
	select {
	case line, answered := <-answer:
		if !answered {
			s.say("")
			return "", io.EOF
		}
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// agrees asks a question that only a yes may answer. With nobody there, the answer is no.
func (s *streams) agrees(ctx context.Context, question string) (bool, error) {
	answer, err := s.ask(ctx, event.Printable(question)+" Type yes to go on: ")
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	return strings.EqualFold(answer, "yes") || strings.EqualFold(answer, "y"), nil
}
