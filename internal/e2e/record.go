package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Types runs a command with this input, and returns its stdout.
func (l Lab) Types(line, input string) string {
	l.Helper()
	cmd := exec.CommandContext(l.Ctx(), l.Box.Binary, strings.Fields(line)...)
	cmd.Env, cmd.Dir, cmd.Stdin = slices.Concat(os.Environ(), []string{"LAB_HOME=" + string(l.Box.Home)},
		l.Env), l.Dir, strings.NewReader(input)
	out, err := cmd.Output()
	Must(l.T, err)
	return string(out)
}
