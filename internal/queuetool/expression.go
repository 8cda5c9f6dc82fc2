package queuetool

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/itchyny/gojq"

	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// Expression is a jq program, or a plain path such as headers.tenant, over one message.
type Expression struct {
	text       string
	code       *gojq.Code // nil for a path
	path       []string
	needsBody  bool
	expected   map[string][]string // the fields that it takes to be there
	namesBody  bool                // it reads the body itself, and not just its size
	allHeaders bool                // it reads the headers as a whole
	entersBody bool                // it names a field of the body
}

// undecided is an expression's failure on one message.
type undecided struct{ error }

func isUndecided(err error) bool {
	_, is := errors.AsType[undecided](err)
	return is
}

// The fields that an expression sees. The last two need the body.
var fields = []string{"id", "headers", "from", "sentAt", "body", "size"}

func isFromBody(field string) bool { return !slices.Contains(fields[:4], field) }

var plainPath = regexp.MustCompile(`^(?:id|from|sentAt|size|body|(?:headers|body)\.[^\s|=<>!()"]+)$`)

// ParseExpression compiles what the user gave to a flag, as a value to group by.
func ParseExpression(flag, text string) (*Expression, error) {
	return parseExpression(flag, text, ToLook)
}

func parseExpression(flag, text string, purpose Purpose) (*Expression, error) {
	if plainPath.MatchString(text) {
		return parsePath(text), nil
	}
	query, err := gojq.Parse(text)
	if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
		column := utf8.RuneCountInString(text[:max(0, min(len(text), syntax.Offset)-len(syntax.Token))])
		return nil, exit.Errorf(exit.Usage, "%s is not valid jq: %v, at character %d.\n  %s\n  %s^\n"+
			"Put it in single quotes; or, for a plain comparison, use --match headers.NAME=VALUE.",
			flag, err, column+1, strings.ReplaceAll(text, "\n", " "), strings.Repeat(" ", column))
	}
	if err == nil && strings.TrimSpace(text) == "" {
		err = errors.New("it is empty")
	}
	if err != nil {
		return nil, notJQ(flag, text, err)
	}
	if err := refuseSlips(flag, query); err != nil {
		return nil, err
	}
	paths := findPaths(query)
	e := &Expression{text: text, needsBody: !readsNoBody(query), expected: paths.expected()}
	e.namesBody = e.needsBody && findQuery(query, indexesBody) != nil
	e.allHeaders = paths.read[".headers"] != nil
	if purpose == ToChange {
		e.entersBody = paths.entersBody()
		makeSelectATest(query)
	}
	e.code, err = compileStrictly(query, purpose.truth())
	if err != nil {
		return nil, notJQ(flag, text, err)
	}
	return e, paths.refuseUnknownFields(flag)
}

func notJQ(flag, text string, cause error) error {
	return exit.Errorf(exit.Usage, "%s is not valid jq: %v, in %.200q. A field starts with a dot, and text needs "+
		"double quotes, which some shells remove; --match headers.NAME=VALUE needs neither.", flag, cause, text)
}

// parsePath takes all after "headers." for one name, since a header's may hold dots.
func parsePath(text string) *Expression {
	path := strings.Split(text, ".")
	if name, isHeader := strings.CutPrefix(text, "headers."); isHeader {
		path = []string{"headers", name}
	}
	return &Expression{text: text, path: path, needsBody: isFromBody(path[0]), namesBody: path[0] == "body"}
}

// parsePlainPath reads what must be a path, with or without its first dot. It returns nil for anything else.
func parsePlainPath(text string) *Expression {
	if path := strings.TrimPrefix(text, "."); plainPath.MatchString(path) {
		return parsePath(path)
	}
	return nil
}

func indexesBody(q *gojq.Query) bool {
	isBody := func(step *gojq.Suffix) bool { return nameOf(step.Index) == "body" }
	return q.Term != nil && (nameOf(q.Term.Index) == "body" || slices.ContainsFunc(q.Term.SuffixList, isBody))
}

// readsNoBody recognises the common queries that reach their input only through fields other than the body.
// Those spare the broker sending the bodies.
func readsNoBody(q *gojq.Query) bool {
	switch {
	case len(q.FuncDefs) > 0 || len(q.Patterns) > 0:
		return false
	case q.Op == gojq.OpPipe:
		return readsNoBody(q.Left)
	case q.Term == nil:
		plain := []gojq.Operator{
			gojq.OpAnd, gojq.OpOr, gojq.OpEq, gojq.OpNe, gojq.OpGt, gojq.OpLt, gojq.OpGe, gojq.OpLe, gojq.OpAlt, gojq.OpAdd,
		}
		return slices.Contains(plain, q.Op) && readsNoBody(q.Left) && readsNoBody(q.Right)
	}
	for _, suffix := range q.Term.SuffixList {
		if index := suffix.Index; index != nil && (index.End != nil || (index.Start != nil && !readsNoBody(index.Start)) ||
			(index.Str != nil && index.Str.Queries != nil)) {
			return false
		}
	}
	switch q.Term.Type {
	case gojq.TermTypeIndex:
		return !isFromBody(q.Term.Index.Name)
	case gojq.TermTypeString:
		return q.Term.Str.Queries == nil
	case gojq.TermTypeQuery:
		return readsNoBody(q.Term.Query)
	default:
		return slices.Contains([]gojq.TermType{gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber},
			q.Term.Type)
	}
}

// checkReadable keeps a body that cannot be seen, or seen into, from passing for an empty one.
func (e *Expression) checkReadable(m messaging.Stored) error {
	if e.needsBody && m.BodyUnknown {
		return undecided{errors.New("the broker cannot show its body; pick it by its headers")}
	}
	for _, name := range m.CutShort {
		if e.allHeaders || strings.Contains(e.text, name) {
			return undecided{fmt.Errorf("over STOMP, the broker shows only the start of its header %.40q; use amqp://", name)}
		}
	}
	if e.namesBody && m.Kind == messaging.ObjectKind {
		return undecided{errors.New("its body is a Java object, which only Java can read; pick it by its headers")}
	}
	if e.entersBody && !utf8.Valid(m.Body) {
		return undecided{errors.New("its body is binary, and has no fields")}
	}
	return nil
}

// Key is the expression's value for a message, as a group's name.
func (e *Expression) Key(ctx context.Context, m messaging.Stored) (string, error) {
	if err := e.checkReadable(m); err != nil {
		return "", err
	}
	var first any
	err := e.run(ctx, viewOf(m, e.needsBody), func(result any) bool {
		first = result
		return true
	})
	if err != nil {
		return "", err
	}
	return bare(first), nil
}
