package e2e

import (
	"strings"
)

// Transcript saves one console block, whose first line is the file's second.
func (l Lab) Transcript(lines ...string) string {
	return WriteTemp(l.T, "my transcript.md", "```console\n"+strings.Join(lines, "\n")+"\n```\n")
}
