package queuetool

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// A mistyped field is null on every message, and so `.headers.tenat != "north"` picks them all.

// pathFinder lists the fields that a query reads by name.
type pathFinder struct {
	negates bool                // the query has a not
	read    map[string][]string // by their dotted names
	mayLack map[string]bool     // those whose absence the query expects, or that pick nothing by it
}

func findPaths(query *gojq.Query) pathFinder {
	f := pathFinder{read: map[string][]string{}, mayLack: map[string]bool{}}
	f.negates = findQuery(query, func(q *gojq.Query) bool { return calls(q, "not") }) != nil
	f.walk(query, nil)
	return f
}

// walk follows a query whose input is the message's part at a path, for as long as that can be told.
func (f pathFinder) walk(q *gojq.Query, at []string) {
	switch {
	case q == nil:
	case q.Op == gojq.OpPipe:
		f.walk(q.Left, at)
		if len(q.Patterns) > 0 || calls(q.Left, "select") {
			f.walk(q.Right, at)
		} else if path, whole := pathOf(q.Left, at); whole {
			f.walk(q.Right, path)
		}
	case q.Term == nil:
		f.excuseOperands(q, at)
		f.walk(q.Left, at)
		f.walk(q.Right, at)
	case q.Term.Query != nil:
		f.walk(q.Term.Query, at)
	case q.Term.Array != nil:
		f.walk(q.Term.Array.Query, at)
	case q.Term.Try != nil:
		f.walk(q.Term.Try.Body, at)
	case q.Term.If != nil:
		f.walk(q.Term.If.Cond, at)
	case calls(q, "select", "IN", "isempty") && len(q.Term.Func.Args) > 0:
		f.walk(q.Term.Func.Args[0], at)
	default:
		if path, _ := pathOf(q, at); len(path) > 0 {
			f.read[dotted(path)] = path
		}
	}
}

func (f pathFinder) excuseOperands(q *gojq.Query, at []string) {
	excuse := func(operand *gojq.Query) {
		path, _ := pathOf(operand, at)
		f.mayLack[dotted(path)] = true
	}
	if q.Op == gojq.OpAlt {
		excuse(q.Left)
	}
	for operand, other := range map[*gojq.Query]*gojq.Query{q.Left: q.Right, q.Right: q.Left} {
		withNull := (q.Op == gojq.OpEq || q.Op == gojq.OpNe) && isTerm(other, gojq.TermTypeNull)
		withValue := isTerm(other, gojq.TermTypeString, gojq.TermTypeNumber, gojq.TermTypeTrue, gojq.TermTypeFalse)
		if withNull || (withValue && q.Op == gojq.OpEq && !f.negates) {
			excuse(operand)
		}
	}
}

// pathOf returns the names that a query such as .body.items[0] begins with, and whether they are all of it.
func pathOf(q *gojq.Query, at []string) (path []string, whole bool) {
	if q.Term == nil || (q.Term.Type != gojq.TermTypeIndex && q.Term.Type != gojq.TermTypeIdentity) {
		return nil, false
	}
	steps := q.Term.SuffixList
	if q.Term.Index != nil {
		steps = slices.Concat([]*gojq.Suffix{{Index: q.Term.Index}}, steps)
	}
	path = slices.Clone(at)
	for _, step := range steps {
		name := nameOf(step.Index)
		if name == "" {
			return path, false
		}
		path = append(path, name)
	}
	return path, true
}

// nameOf reads .name, ."name" and .["name"]. It is "" for any other index.
func nameOf(index *gojq.Index) string {
	switch {
	case index == nil || index.IsSlice:
		return ""
	case index.Str != nil:
		return index.Str.Str
	case index.Start != nil && isTerm(index.Start, gojq.TermTypeString):
		return index.Start.Term.Str.Str
	default:
		return index.Name
	}
}

func dotted(path []string) string { return "." + strings.Join(path, ".") }

func (f pathFinder) refuseUnknownFields(flag string) error {
	for _, name := range slices.Sorted(maps.Keys(f.read)) {
		if first := f.read[name][0]; !slices.Contains(fields, first) {
			return exit.Errorf(exit.Usage, "In %s, a message has no field .%.100s. It has %s; "+
				"write .headers.NAME for a header, and .body.NAME for a field of the body.",
				flag, first, strings.Join(fields, ", "))
		}
	}
	return nil
}

func (f pathFinder) entersBody() bool {
	for _, path := range f.read {
		if len(path) > 1 && path[0] == "body" {
			return true
		}
	}
	return false
}

// expected are the fields that the query takes to be there.
func (f pathFinder) expected() map[string][]string {
	expected := maps.Clone(f.read)
	maps.DeleteFunc(expected, func(name string, _ []string) bool { return f.mayLack[name] })
	return expected
}

// refuseAbsentFields stops a change whose filter picks messages by a field that none on the queue has.
// It reads only until it has seen each field once.
func (t Tool) refuseAbsentFields(ctx context.Context, queue string, filter Filter) error {
	unseen := filter.expectedFields()
	if len(unseen) == 0 {
		return nil
	}
	picks := false
	options := messaging.ScanOptions{Queue: queue, Bodies: filter.needsBody()}
	_, err := t.Broker.Scan(ctx, options, func(m messaging.Stored) (err error) {
		view := viewOf(m, options.Bodies)
		maps.DeleteFunc(unseen, func(_ string, path []string) bool { return follow(view, path) != nil })
		if len(unseen) == 0 {
			return messaging.ErrEnough
		}
		if !picks {
			picks, err = filter.Matches(ctx, m)
		}
		if isUndecided(err) {
			return nil
		}
		return err
	})
	if err != nil || len(unseen) == 0 || !picks {
		return err
	}
	return exit.Errorf(exit.Usage, "No message on %s has %.200s, so nothing was changed. Check its spelling; "+
		`or, if it may be absent, say so with == null or a default, as in (%[2]s // "").`,
		queue, slices.Min(slices.Collect(maps.Keys(unseen))))
}
