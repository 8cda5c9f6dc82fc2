package queuetool

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// Purpose is what a filter picks messages for.
type Purpose int

// The purposes.
const (
	ToLook   Purpose = iota // any result but null and false picks a message, as in jq
	ToChange                // only true does, and a field that no message has is taken for a slip
)

func (p Purpose) truth() truthRule {
	if p == ToChange {
		return onlyTrueIsTrue
	}
	return anythingIsTrue
}

// Filter picks messages. The zero value picks all.
type Filter struct {
	purpose Purpose
	wheres  []*Expression
	matches []match
}

type match struct {
	*Expression
	value string
}

// ParseFilter reads each --where and each --match. A message must satisfy them all.
func ParseFilter(purpose Purpose, wheres, matches []string) (Filter, error) {
	f := Filter{purpose: purpose}
	for _, text := range wheres {
		where, err := parseExpression("--where", text, purpose)
		if err != nil {
			return f, err
		}
		f.wheres = append(f.wheres, where)
	}
	for _, text := range matches {
		path, value, found := strings.Cut(text, "=")
		compared := parsePlainPath(path)
		if !found || compared == nil || strings.HasPrefix(value, "=") {
			return f, exit.Errorf(exit.Usage,
				"%.200q cannot follow --match. Write headers.NAME=VALUE or body.FIELD=VALUE, with one =; "+
					"the other fields are id, from, sentAt and size.", text)
		}
		f.matches = append(f.matches, match{compared, value})
	}
	return f, nil
}

// IsEmpty reports whether the filter picks every message.
func (f Filter) IsEmpty() bool { return len(f.wheres)+len(f.matches) == 0 }

func (f Filter) needsBody() bool {
	return slices.ContainsFunc(f.wheres, func(e *Expression) bool { return e.needsBody }) ||
		slices.ContainsFunc(f.matches, func(m match) bool { return m.needsBody })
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

// expectedFields are those that some message must have, before any is changed.
func (f Filter) expectedFields() map[string][]string {
	expected := map[string][]string{}
	for _, where := range f.wheres {
		if f.purpose == ToChange {
			maps.Copy(expected, where.expected)
		}
	}
	return expected
}

// Matches applies the filter to a message. One part that says no outweighs another that is undecided.
func (f Filter) Matches(ctx context.Context, m messaging.Stored) (bool, error) {
	if f.IsEmpty() {
		return true, nil
	}
	view := viewOf(m, f.needsBody())
	var doubt error
	for _, wanted := range f.matches {
		if err := wanted.checkReadable(m); err != nil {
			doubt = err
		} else if bare(follow(view, wanted.path)) != wanted.value {
			return false, nil
		}
	}
	for _, where := range f.wheres {
		holds, err := f.holds(ctx, where, m, view)
		if isUndecided(err) {
			doubt = err
		} else if !holds {
			return false, err
		}
	}
	return doubt == nil, doubt
}

var errBothWays = errors.New("it gives both true and false; say which counts, with any(...) or all(...)")

// holds is true if some result is. For a change, all must agree.
func (f Filter) holds(ctx context.Context, where *Expression, m messaging.Stored, view map[string]any) (bool, error) {
	if err := where.checkReadable(m); err != nil {
		return false, err
	}
	var yes, no bool
	var unclear error
	err := where.run(ctx, view, func(result any) (enough bool) {
		truth, err := f.purpose.truth()(result)
		yes, no, unclear = yes || truth, no || !truth, err
		return unclear != nil || (yes && f.purpose == ToLook)
	})
	switch {
	case err != nil:
		return false, err
	case unclear != nil:
		return false, undecided{unclear}
	case yes && no && f.purpose == ToChange:
		return false, undecided{errBothWays}
	default:
		return yes, nil
	}
}
