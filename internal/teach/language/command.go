package language

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// PrepareCommand launches a course's own command in a project. Python is the one that Prepare would use,
// with the libraries of any requirements.txt.
func PrepareCommand(
	ctx context.Context, project string, command []string, say func(format string, args ...any),
) (Launch, error) {
	program, args := command[0], command[1:]
	if program != "python" && program != "python3" {
		if strings.Contains(program, "/") && !filepath.IsAbs(program) {
			program = filepath.Join(project, program)
		}
		return Launch{Args: slices.Concat([]string{program}, args), Dir: project}, nil
	}
	return prepareIn(ctx, say, func(b builder) (Launch, error) {
		b.project = project
		return b.pythonWith(ctx, args)
	})
}

func (b builder) has(file string) bool {
	_, err := os.Stat(filepath.Join(b.project, file))
	return err == nil
}
