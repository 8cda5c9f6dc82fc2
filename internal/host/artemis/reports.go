package artemis

import (
	"bufio"
	"cmp"
	"io"
	"net/url"
	"strconv"
	"strings"

	"acklab/internal/event"
)

// readReports follows the JVM's stdout to its end. The plug-in's lines look like
// "acklab:KIND?URL-encoded fields"; whatever else is printed belongs in the log.
func readReports(stdout io.Reader, log io.Writer, ready func(port int), events event.Sink) {
	lines := bufio.NewReader(stdout) // Not a Scanner: a header may be of any length.
	for {
		line, err := lines.ReadString('\n')
		kind, query, _ := strings.Cut(strings.TrimSpace(line), "?")
		fields, _ := url.ParseQuery(query)
		whole := err == nil // A kill can cut the last line short.
		switch {
		case whole && kind == "acklab:ready":
			ready(number(fields.Get("port")))
		case whole && kind == "acklab:dead":
			events(deadLetter(fields))
		default:
			_, _ = io.WriteString(log, line) // A full disk must not stop the reading.
		}
		if !whole {
			return
		}
	}
}

func deadLetter(fields url.Values) event.Event {
	return event.New("DEAD_LETTER",
		"businessId", cmp.Or(fields.Get("businessId"), event.Unknown),
		"order", cmp.Or(fields.Get("order"), event.Unknown),
		"JMSMessageID", cmp.Or(fields.Get("labMessageId"), fields.Get("brokerId")),
		"queue", fields.Get("queue"),
		"attempts", event.Count(number(fields.Get("attempts"))),
		"to", cmp.Or(fields.Get("to"), "discard"))
}

// number is -1 for what is not one.
func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return n
}
