package worksheet

import (
	"regexp"
	"strings"
)

// Typed is the command as a user types it, given how they call lab.
func (c *Command) Typed(program string) string {
	if c.Foreign {
		return c.Text
	}
	return strings.TrimSpace(program + " " + c.Text)
}

// The forms in which users call lab from the lab root.
const (
	UnixProgram    = "./scripts/lab"
	WindowsProgram = `.\scripts\lab.cmd`
)

var mentionPattern = regexp.MustCompile("(`|: )lab ")

// Reword puts the commands that a text mentions, as `lab ...` or after a colon, in the user's form.
func Reword(text, program string) string {
	return mentionPattern.ReplaceAllStringFunc(text, func(mention string) string {
		return strings.TrimSuffix(mention, "lab ") + program + " "
	})
}
