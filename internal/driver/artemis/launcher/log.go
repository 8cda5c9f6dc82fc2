package launcher

import (
	"io"
	"os"
	"regexp"
	"strings"

	"acklab/internal/event"
)

const logName = "artemis.log"

// openLog starts a new log, and keeps the last run's beside it.
func openLog(path string) (*os.File, error) {
	_ = os.Rename(path, path+".1") // There is none at the first start.
	// Not O_APPEND: on Windows the JVM cannot write to such a handle. Sharing one offset is enough.
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

// errorPattern matches a logged error, the JVM's own error message, or the head of a stack trace.
var errorPattern = regexp.MustCompile(
	`(?m)^(?:\S+ \S+ ERROR \[\S+\] |Error: |Caused by: ` +
		`|Exception in thread "main" |Terminating due to |[\w.]+(?:Exception|Error): )(.+)$`)

// lastError is the log's best guess at why the JVM ended, or "".
func lastError(path string) string {
	const tail = 32 << 10
	log, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer log.Close()
	_, _ = log.Seek(-tail, io.SeekEnd) // A shorter log is read from its start.
	text, _ := io.ReadAll(log)
	matches := errorPattern.FindAllSubmatch(text, -1)
	if matches == nil {
		return ""
	}
	return excerpt(string(matches[len(matches)-1][1]))
}

// excerpt makes another program's words fit inside one of our sentences.
func excerpt(text string) string {
	const limit = 200
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	line = strings.TrimRight(line, ".\r")
	if runes := []rune(line); len(runes) > limit {
		line = string(runes[:limit]) + "..."
	}
	return event.Printable(line)
}
