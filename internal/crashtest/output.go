package crashtest

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"acklab/internal/event"
)

// tail keeps the end of what a worker prints, however much that is.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

const (
	tailBytes = 4 << 10
	tailLines = 15
)

func (t *tail) Write(written []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, written[max(0, len(written)-tailBytes):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailBytes):]
	return len(written), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := linesOf(t.kept)
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

func linesOf(printed []byte) []string {
	return strings.FieldsFunc(event.Uncolour(string(printed)), func(r rune) bool { return r == '\n' || r == '\r' })
}

// output is what a worker prints: its end, and its start since the last mark.
type output struct {
	tail
	log io.Writer // optional; gets it all

	sinceMu sync.Mutex
	since   []byte
}

const sinceBytes = 1 << 20

func (o *output) Write(written []byte) (int, error) {
	o.sinceMu.Lock()
	defer o.sinceMu.Unlock()
	o.since = append(o.since, written[:min(len(written), sinceBytes-len(o.since))]...)
	if o.log != nil {
		_, _ = o.log.Write(written) // Its owner finds a failure when it closes the file.
	}
	return o.tail.Write(written)
}

func (o *output) mark() {
	o.sinceMu.Lock()
	defer o.sinceMu.Unlock()
	o.since = nil
}

var (
	errorLine = regexp.MustCompile(`(Error|Exception)\b|\b(ERROR|FATAL|SEVERE)\b|(?i:\b(error|failed|panic)\b)`)
	frameLine = regexp.MustCompile(`^(\s|Traceback |During handling |The above exception )`)
	causeLine = regexp.MustCompile(`^(Caused by: |[\w.$]+(Error|Exception)\b)`)
	// A level in capitals, or as a field of JSON or logfmt, or as the line's first word.
	level = regexp.MustCompile(`\b(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|SEVERE|CRITICAL)\b|` +
		`(?i:(\blevel"?[=:] ?"?|^\[?)(trace|debug|info|warn|warning|error|fatal)\b)`)
	calmLevel = regexp.MustCompile(`(?i)(trace|debug|info)$`)
)

// isError goes by a line's level first: an INFO line may well speak of errors.
func isError(line string) bool {
	return !calmLevel.MatchString(level.FindString(line)) && errorLine.MatchString(line)
}

// firstError is the first since the mark that names the order, or else the first of all; with its causes.
func (o *output) firstError(about *Order) string {
	const mostLines, longestLine = 4, 400
	o.sinceMu.Lock()
	defer o.sinceMu.Unlock()
	lines := slices.DeleteFunc(linesOf(o.since), frameLine.MatchString)
	first := slices.IndexFunc(lines, func(line string) bool {
		return about != nil && (strings.Contains(line, about.ID) || strings.Contains(line, about.Name)) &&
			isError(line)
	})
	if first < 0 {
		first = slices.IndexFunc(lines, isError)
	}
	var shown []string
	for at := first; first >= 0 && at < len(lines) && len(shown) < mostLines; at++ {
		line := strings.ToValidUTF8(lines[at][:min(len(lines[at]), longestLine)], "")
		if at > first && (!causeLine.MatchString(line) || slices.Contains(shown, line)) {
			break
		}
		shown = append(shown, line)
	}
	return strings.Join(shown, "\n")
}

func (o *output) tailSinceMark() string {
	o.sinceMu.Lock()
	defer o.sinceMu.Unlock()
	if len(o.since) >= tailBytes {
		return o.String()
	}
	return (&tail{kept: o.since}).String()
}
