package queuetool

import (
	"context"
	"slices"
	"strings"

	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// Filter picks messages. The zero value picks all.
type Filter struct {
	where   *Expression
	matches []match
}

type match struct {
	*Expression
	value string
}

// ParseFilter reads --where, if it was given, and each --match. A message must satisfy them all.
func ParseFilter(where *string, matches []string) (f Filter, err error) {
	if where != nil {
		if f.where, err = ParseExpression("--where", *where); err != nil {
			return f, err
		}
	}
	for _, text := range matches {
		path, value, found := strings.Cut(text, "=")
		if path = strings.TrimPrefix(path, "."); !found || !plainPath.MatchString(path) || strings.HasPrefix(value, "=") {
			return f, exit.Errorf(exit.Usage, "%.200q cannot follow --match. Write headers.NAME=VALUE or body.FIELD=VALUE, with one =; "+
				"the other fields are id, from, sentAt and size.", text)
		}
		f.matches = append(f.matches, match{parsePath(path), value})
	}
	return f, nil
}

// IsEmpty reports whether the filter picks every message.
func (f Filter) IsEmpty() bool { return f.where == nil && len(f.matches) == 0 }

func (f Filter) needsBody() bool {
	return (f.where != nil && f.where.needsBody) || slices.ContainsFunc(f.matches, func(m match) bool { return m.needsBody })
}

// headers are those that a message needs, whatever else it does. "null" also matches a header's absence.
func (f Filter) headers() map[string]string {
	needed := map[string]string{}
	for _, m := range f.matches {
		if m.path[0] == "headers" && m.value != bare(nil) {
			needed[m.path[1]] = m.value
		}
	}
	return needed
}

// Matches applies the filter to a message. The error may be an EvaluationError.
func (f Filter) Matches(ctx context.Context, m messaging.Stored) (bool, error) {
	if f.IsEmpty() {
		return true, nil
	}
	view := viewOf(m, f.needsBody())
	for _, wanted := range f.matches {
		if bare(follow(view, wanted.path)) != wanted.value {
			return false, nil
		}
	}
	if f.where == nil {
		return true, nil
	}
	value, err := f.where.evaluate(ctx, view, isTrue)
	return isTrue(value), err
}

// isTrue is jq's rule: everything is, but for null and false.
func isTrue(value any) bool {
	truth, isBool := value.(bool)
	return truth || (!isBool && value != nil)
}
