package launcher

import (
	"bufio"
	"cmp"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/trace"
	"acklab/internal/event"
)

// readReports follows the JVM's stdout to its end. The plug-in's lines look like
// "acklab:KIND?URL-encoded fields"; whatever else is printed belongs in the log.
func readReports(stdout io.Reader, log io.Writer, ready func(port int), events event.Sink, witness trace.Sink) {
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
		case whole && kind == "acklab:trace":
			witness(traceRecord(fields))
		default:
			_, _ = io.WriteString(log, line) // A full disk must not stop the reading.
		}
		if !whole {
			return
		}
	}
}

func deadLetter(fields url.Values) event.Event {
	to := cmp.Or(fields.Get("to"), event.Discard)
	if policy.IsErrorTopic(fields.Get("unbound")) {
		to = event.NoSubscriber
	}
	return event.Of(event.DeadLetter{
		Subject:   event.SubjectOf(fields.Get),
		MessageID: messageID(fields),
		Queue:     fields.Get("queue"),
		Attempts:  event.Count(number(fields.Get("attempts"))),
		To:        to,
	})
}

func traceRecord(fields url.Values) trace.Record {
	micros, _ := strconv.ParseInt(fields.Get("at"), 10, 64)
	expires, _ := strconv.ParseInt(fields.Get("expires"), 10, 64)
	return trace.Record{
		Time: time.UnixMicro(micros), Kind: trace.Kind(fields.Get("kind")), Queue: fields.Get("queue"),
		Attempt: number(fields.Get("attempts")),
		Subject: event.SubjectOf(fields.Get), MessageID: messageID(fields), Detail: fields.Get("detail"), Expires: expires,
	}
}

func messageID(fields url.Values) string {
	return cmp.Or(fields.Get("labMessageId"), fields.Get("brokerId"))
}

// number parses an integer, and returns -1 for any other text.
func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return n
}
