package queuetool

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"regexp"
	"slices"

	"github.com/itchyny/gojq"

	"acklab/internal/platform/exit"
)

// jq answers every question, even one that makes no sense: any text is above any number, and an assignment is true.
// This file turns those answers into errors.

// eachQuery visits the queries inside a syntax node, innermost first. visit may rewrite the one that it gets.
func eachQuery(node reflect.Value, visit func(*gojq.Query)) {
	switch node.Kind() {
	case reflect.Pointer:
		eachQuery(node.Elem(), visit)
		if q, isQuery := node.Interface().(*gojq.Query); isQuery && q != nil {
			visit(q)
		}
	case reflect.Struct:
		for i := range node.NumField() {
			eachQuery(node.Field(i), visit)
		}
	case reflect.Slice:
		for i := range node.Len() {
			eachQuery(node.Index(i), visit)
		}
	default:
	}
}

// findQuery returns a part of the query that fits, or nil.
func findQuery(query *gojq.Query, fits func(*gojq.Query) bool) (found *gojq.Query) {
	eachQuery(reflect.ValueOf(query), func(q *gojq.Query) {
		if found == nil && fits(q) {
			found = q
		}
	})
	return found
}

func isTerm(q *gojq.Query, types ...gojq.TermType) bool {
	return q.Term != nil && len(q.Term.SuffixList) == 0 && slices.Contains(types, q.Term.Type)
}

func calls(q *gojq.Query, names ...string) bool {
	return q.Term != nil && q.Term.Func != nil && slices.Contains(names, q.Term.Func.Name)
}

func isAssignment(q *gojq.Query) bool { return q.Op >= gojq.OpAssign && q.Op <= gojq.OpUpdateAlt }

// setsOrDeletes finds the functions that do what an assignment does. One call of them can also take gigabytes.
func setsOrDeletes(q *gojq.Query) bool {
	return calls(q, "del", "delpaths", "setpath", "pick", "fromstream")
}

func joinsAConstant(q *gojq.Query) bool {
	isConstant := func(side *gojq.Query) bool { return isTerm(side, gojq.TermTypeString, gojq.TermTypeNumber) }
	return (q.Op == gojq.OpAnd || q.Op == gojq.OpOr) && (isConstant(q.Left) || isConstant(q.Right))
}

// refuseSlips finds what is wrong for every message.
func refuseSlips(flag string, query *gojq.Query) error {
	if q := findQuery(query, isAssignment); q != nil {
		return exit.Errorf(exit.Usage,
			"In %s, %s assigns, and tests nothing. To compare, write ==, as in %.100s == %.100s.",
			flag, q.Op, q.Left, q.Right)
	}
	if q := findQuery(query, setsOrDeletes); q != nil {
		return exit.Errorf(exit.Usage, "In %s, %s makes a changed message, and tests nothing. "+
			`Write a test, such as .headers.tenant == "south".`, flag, q.Term.Func.Name)
	}
	if q := findQuery(query, joinsAConstant); q != nil {
		return exit.Errorf(exit.Usage, "In %s, one side of %q is a plain value, which jq takes for true. "+
			`Write a test on each side, as in .from == "a" %[2]s .from == "b".`, flag, q.Op)
	}
	return nil
}

// prelude defines again those of jq's functions that compare or test on the quiet, so that the rules reach them.
const prelude = `
def not: if . then false else true end;
def select(f): if f then . else empty end;
def any(g; y): isempty(g | select(y)) | not;
def any(y): any(.[]; y);
def any: any(.);
def all(g; y): isempty(g | select(y | not));
def all(y): all(.[]; y);
def all: all(.);
def IN(s): any(s == .; .);
def IN(source; s): any(source == s; .);
.`

// The functions that compileStrictly puts into a query.
const (
	compareCall = "_lab_compare"
	factorCall  = "_lab_factor"
	truthCall   = "_lab_truth"
)

// compileStrictly rewrites the query, and compiles it. truth says what counts as true wherever jq asks that.
func compileStrictly(query *gojq.Query, truth truthRule) (*gojq.Code, error) {
	definitions, err := gojq.Parse(prelude)
	if err != nil {
		return nil, err
	}
	query.FuncDefs = append(definitions.FuncDefs, query.FuncDefs...)
	eachQuery(reflect.ValueOf(query), guard)
	return gojq.Compile(query,
		gojq.WithFunction(compareCall, 3, 3, func(_ any, args []any) any {
			return valueOrError(compare(args[0], args[1].(string), args[2]))
		}),
		gojq.WithFunction(factorCall, 1, 1, func(_ any, args []any) any { return factor(args[0]) }),
		gojq.WithFunction(truthCall, 1, 1, func(_ any, args []any) any { return valueOrError(truth(args[0])) }))
}

func valueOrError(value bool, err error) any {
	if err != nil {
		return err
	}
	return value
}

func call(name string, args ...*gojq.Query) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name, Args: args}}}
}

// guard passes one query's operands through the rules.
func guard(q *gojq.Query) {
	switch {
	case q.Op >= gojq.OpEq && q.Op <= gojq.OpLe:
		operator := &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeString, Str: &gojq.String{Str: q.Op.String()}}}
		*q = gojq.Query{FuncDefs: q.FuncDefs, Term: call(compareCall, q.Left, operator, q.Right).Term}
	case q.Op == gojq.OpMul:
		q.Left, q.Right = call(factorCall, q.Left), call(factorCall, q.Right)
	case q.Op == gojq.OpAnd || q.Op == gojq.OpOr:
		q.Left, q.Right = call(truthCall, q.Left), call(truthCall, q.Right)
	case q.Term != nil && q.Term.If != nil:
		q.Term.If.Cond = call(truthCall, q.Term.If.Cond)
		for _, branch := range q.Term.If.Elif {
			branch.Cond = call(truthCall, branch.Cond)
		}
	}
}

// truthRule says whether a value counts as true, or why that cannot be told.
type truthRule func(value any) (bool, error)

// anythingIsTrue is jq's own rule: everything is, but for null and false.
func anythingIsTrue(value any) (bool, error) { return value != nil && value != false, nil }

// onlyTrueIsTrue takes null, which an absent field is, for false.
func onlyTrueIsTrue(value any) (bool, error) {
	truth, isBool := value.(bool)
	if !isBool && value != nil {
		return false, fmt.Errorf("%s is neither true nor false; compare it with ==, or with != null", describe(value))
	}
	return truth, nil
}

// makeSelectATest has a filter that ends in select(...) give true, where jq would give what was selected.
func makeSelectATest(q *gojq.Query) {
	switch {
	case q.Op == gojq.OpPipe:
		makeSelectATest(q.Right)
	case isTerm(q, gojq.TermTypeQuery):
		makeSelectATest(q.Term.Query)
	case isTerm(q, gojq.TermTypeFunc) && calls(q, "select"):
		yes := &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeTrue}}
		*q = gojq.Query{FuncDefs: q.FuncDefs, Left: &gojq.Query{Term: q.Term}, Op: gojq.OpPipe, Right: yes}
	}
}

func describe(value any) string {
	if value == nil {
		return "null"
	}
	kind := gojq.TypeOf(value)
	if kind == "string" {
		kind = "text"
	}
	return "the " + kind + " " + gojq.Preview(value)
}

const useTonumber = "convert the text, as in (.headers.NAME | tonumber)"

// factor refuses a text, which jq would repeat.
func factor(value any) any {
	if _, isText := value.(string); isText {
		return fmt.Errorf("%s cannot be multiplied; %s", describe(value), useTonumber)
	}
	return value
}

func compare(left any, operator string, right any) (bool, error) {
	if err := checkComparable(left, right, operator != "==" && operator != "!="); err != nil {
		return false, fmt.Errorf("%s %s %s cannot be decided: %w", describe(left), operator, describe(right), err)
	}
	switch order := gojq.Compare(left, right); operator {
	case "==":
		return order == 0, nil
	case "!=":
		return order != 0, nil
	case "<":
		return order < 0, nil
	case "<=":
		return order <= 0, nil
	case ">":
		return order > 0, nil
	default:
		return order >= 0, nil
	}
}

func checkComparable(left, right any, ordering bool) error {
	leftType, rightType := gojq.TypeOf(left), gojq.TypeOf(right)
	one := func(kind string) bool { return leftType == kind || rightType == kind }
	switch {
	case one("string") && one("number"):
		return errors.New(useTonumber + ", or write a text in double quotes, and a number without")
	case one("string") && one("boolean"):
		return errors.New(`compare a text with "true" or "false", in double quotes, and a boolean without them`)
	case !ordering:
		return nil
	case one("null"):
		return errors.New("a field is absent; give it a default, as in (.body.NAME // 0)")
	case leftType != rightType:
		return errors.New("only values of one type have an order")
	case leftType == "string":
		return checkTextOrder(left.(string), right.(string))
	default:
		return nil
	}
}

var (
	decimal       = regexp.MustCompile(`^-?\d{1,100}(\.\d{1,100})?$`)
	moment        = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`)
	startOfMoment = regexp.MustCompile(`^(\d{4}(-\d\d(-\d\d(T\d\d(:\d\d(:\d\d(\.\d+)?)?)?Z?)?)?)?)?$`)
)

// checkTextOrder refuses texts whose order by the alphabet is not that of the numbers or times that they spell.
func checkTextOrder(left, right string) error {
	if decimal.MatchString(left) && decimal.MatchString(right) {
		leftNumber, _ := new(big.Rat).SetString(left)
		rightNumber, _ := new(big.Rat).SetString(right)
		if leftNumber.Cmp(rightNumber) != gojq.Compare(left, right) {
			return errors.New("texts go by the alphabet; " + useTonumber)
		}
	}
	oneIsAMoment := moment.MatchString(left) || moment.MatchString(right)
	if oneIsAMoment && (!startOfMoment.MatchString(left) || !startOfMoment.MatchString(right)) {
		return errors.New(`write a time in UTC, as "2026-01-31" or "2026-01-31T09:30:00Z"`)
	}
	return nil
}
