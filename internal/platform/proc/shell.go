package proc

import (
	"regexp"
	"runtime"
	"strings"
)

// ShellArgs runs a command line that the user wrote for this system's shell.
func ShellArgs(line string) []string {
	if runtime.GOOS == "windows" {
		return []string{"powershell", "-NoProfile", "-NonInteractive", "-Command", line}
	}
	return []string{"/bin/sh", "-c", line}
}

var plainWord = regexp.MustCompile(`^[\w./:=+-]+$`)

// ShellJoin writes words as a line that the user can paste into this system's shell: sh, or PowerShell.
func ShellJoin(words []string) string {
	escapedQuote := `'\''`
	if runtime.GOOS == "windows" {
		escapedQuote = "''"
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", escapedQuote) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
