package language

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

const (
	toolLimit      = 15 * time.Minute
	maxOutputLines = 40
)

// MissingTool says which program this machine lacks, and how to install it.
type MissingTool string

func (m MissingTool) Error() string { return string(m) }

// requirement is a program that the student installs.
type requirement struct {
	name                   string
	linux, darwin, windows string // how to install it
}

func (r requirement) unmet(cause string) error {
	install := r.linux
	switch runtime.GOOS {
	case "darwin":
		install = r.darwin
	case "windows":
		install = r.windows
	}
	return exit.Errorf(exit.Usage, "%w", MissingTool(
		fmt.Sprintf("This exercise needs %s, but %s. Install it (%s), and open a new terminal.", r.name, cause, install)))
}

// run returns all that a tool printed. When ctx ends, so does all that the tool started.
func run(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, toolLimit)
	defer cancel()
	cmd := proc.Command(ctx, env, program, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(strings.ReplaceAll(string(output), "\r\n", "\n")), cmp.Or(ctx.Err(), err)
}

// firstLines keeps the start of a tool's output, where the cause is.
func firstLines(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if len(lines) > maxOutputLines {
		lines = append(lines[:maxOutputLines], "...")
	}
	return strings.Join(lines, "\n")
}

// compileError blames the code only if the compiler ran, and refused it.
func compileError(output string, err error) error {
	if err == nil {
		return nil
	}
	if refused, ok := errors.AsType[*exec.ExitError](err); ok && refused.ExitCode() == 1 && output != "" {
		return &BuildError{Output: firstLines(output)}
	}
	return exit.Errorf(exit.Usage, "The compiler did not finish (%w). Try again.\n%s", err, firstLines(output))
}

func fetchError(tool, file, output string, err error) error {
	if err == nil {
		return nil
	}
	return exit.Errorf(exit.Usage,
		"%s could not fetch what %s lists (%w). Check that file and your network, and try again.\n%s",
		tool, file, err, firstLines(output))
}
