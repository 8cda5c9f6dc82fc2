package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/fatih/color"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"acklab/internal/event"
	"acklab/internal/exit"
)

// streams are the terminal: events on stdout, everything else on stderr.
type streams struct {
	stdin          *bufio.Reader
	stdout, stderr io.Writer
	printer        event.Printer
	abort          context.CancelCauseFunc
}

func newStreams(abort context.CancelCauseFunc) *streams {
	// fatih/color's writers also translate colours for old Windows consoles.
	s := &streams{stdin: bufio.NewReader(os.Stdin), stdout: color.Output, stderr: color.Error, abort: abort}
	s.printer.Out = s.stdout
	return s
}

func (s *streams) addFlags(root *cobra.Command) {
	colour := "auto"
	root.PersistentFlags().BoolVar(&s.printer.JSON, "json", false, "print events as JSON Lines")
	choiceVar(root.PersistentFlags(), &colour, "color", "colour the events", "auto", "always", "never")
	root.PersistentPreRun = func(*cobra.Command, []string) {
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
	return fmt.Errorf("The output cannot be written (%w), so the command stopped. `lab evidence` shows what it had done.", e.error)
}

func (s *streams) emit(e event.Event) {
	if err := s.printer.Print(e); err != nil {
		s.abort(outputError{err})
	}
}

// print writes prose that is itself the command's result.
func (s *streams) print(text string) {
	if _, err := io.WriteString(s.stdout, text); err != nil {
		s.abort(outputError{err})
	}
}

func (s *streams) say(format string, args ...any) {
	_, _ = fmt.Fprintln(s.stderr, event.Printable(fmt.Sprintf(format, args...)))
}

// ask prompts for one line. It returns io.EOF when nobody is there to answer.
func (s *streams) ask(ctx context.Context, prompt string) (string, error) {
	_, _ = io.WriteString(s.stderr, prompt)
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
