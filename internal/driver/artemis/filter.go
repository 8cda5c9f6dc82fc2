package artemis

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

const (
	neverMoved = originalID + " IS NULL"
	nothing    = "1=0"
	everything = "1=1"
	// Artemis 2.33 gives up on a filter that reads the user ID of a message with none. So no mark asks for its absence.
	userIDIs = "AMQUserID="
	// bareMark is that of a message with no ID. It also picks those with a user ID.
	bareMark = stomp.HeaderMessageID + " IS NULL AND " + neverMoved
)

func movedFrom(idName, id, queueName, queue string) string {
	if queue == "" {
		return ""
	}
	return idName + "=" + id + " AND " + queueName + "=" + quoted(queue)
}

// markByID is "" where filters may see the ID otherwise than a reader does.
func markByID(labID, messageID any) string {
	const longestID = 200
	isUsable := func(id string) bool { return id != "" && len(id) <= longestID && !strings.Contains(id, "\x00") }
	if id := amqp.Text(labID); isUsable(id) {
		return stomp.HeaderMessageID + "=" + quoted(id) + " AND " + neverMoved
	} else if labID != nil {
		return ""
	}
	kind, id := amqp.Format(messageID)
	if !isUsable(id) || (kind != amqp.String && kind != "uuid" && kind != "ulong") {
		return bareMark
	}
	userID := quoted("ID:" + strings.TrimPrefix(id, "ID:"))
	return bareMark + " AND (" + nativeID + "=" + quoted(id) + " OR " + userIDIs + userID + ")"
}

// longestFilter keeps a request from becoming a large message, at two bytes a character.
const longestFilter = 40_000

// quoted keeps users' text as text in a filter.
func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// filterFor picks the entries, and their twins. Filters cannot see the broker's ID, so it goes by timestamp and mark.
// Artemis tries it on every message that it passes, so ranges come first, to turn most away in a few comparisons.
func filterFor(entries []*entry) string {
	marks := map[int64][]string{}
	for _, e := range entries {
		if e.markedByUserID() { // Last, so that the others are tried first.
			marks[e.Timestamp] = append(marks[e.Timestamp], e.Mark)
		} else {
			marks[e.Timestamp] = slices.Insert(marks[e.Timestamp], 0, e.Mark)
		}
	}
	within := func(times []int64, choices []string) string {
		return fmt.Sprintf("AMQTimestamp BETWEEN %d AND %d AND (%s)",
			times[0], times[len(times)-1], strings.Join(choices, " OR "))
	}
	times := slices.Sorted(maps.Keys(marks))
	var ranges []string
	for neighbours := range slices.Chunk(times, 20) {
		var choices []string
		for _, t := range neighbours {
			choice := fmt.Sprint("AMQTimestamp=", t)
			if !slices.Contains(marks[t], "") {
				choice += " AND (" + strings.Join(marks[t], " OR ") + ")"
			}
			choices = append(choices, choice)
		}
		ranges = append(ranges, within(neighbours, choices))
	}
	return within(times, ranges)
}

func (e *entry) markedByUserID() bool { return strings.HasPrefix(e.Mark, bareMark+" AND") }

// filterLength bounds what an entry adds to a filter, in a request's JSON.
func (e *entry) filterLength() int {
	const timestampTest = 44
	return len(messaging.JSONText(e.Mark)) + timestampTest
}

var plainName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

// hintFilter spares the check of core messages that lack a header; "" if no header is sure to compare as lab would.
// It passes every AMQP message, whose types are many, and which needs no check.
func hintFilter(headers map[string]string) string {
	var tests []string
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		special := isReserved(name) || strings.HasPrefix(name, "AMQ") || strings.HasPrefix(name, "JMS")
		if value := headers[name]; plainName.MatchString(name) && !special && isSurelyText(value) {
			tests = append(tests, `"`+name+`"=`+quoted(value))
		}
	}
	if tests == nil {
		return ""
	}
	return "(JMSXGroupSeq >= 0 OR " + strings.Join(tests, " AND ") + ")"
}

// isSurelyText reports whether no core property of another type reads the same: a number, a boolean, a char or bytes.
func isSurelyText(value string) bool {
	const longest = 1000
	_, notNumber := strconv.ParseFloat(value, 64)
	return notNumber != nil && value != "true" && value != "false" && !strings.Contains(value, "=") &&
		utf8.RuneCountInString(value) > 1 && len(value) < longest
}

func both(filter, other string) string {
	if filter == "" || other == "" {
		return filter + other
	}
	return filter + " AND " + other
}
