package queuetool

import (
	"testing"

	"acklab/internal/messaging"
)

// A wrong "no" here would make a filter see no body, and so pick the wrong messages.
func TestAnExpressionThatCanReachTheBodyGetsIt(t *testing.T) {
	for text, needs := range map[string]bool{
		`.headers.a == "x" and (.from | test("^p"))`: false, `.headers["a-b"] // "none"`: false, `.sentAt > "2026"`: false,
		`headers.a.b`: false,
		`.body.a`:     true, `.size > 9`: true, `.`: true, `.["body"]`: true, `."body"`: true, `tojson | test("x")`: true,
		`..`: true, `body.a`: true,
		`.headers[.body.a]`: true, `.id == .body`: true, `"\(.body)"`: true, `.headers."\(.body)"`: true,
		`.id as $x | .body`: true,
		`.id, .body`:        true, `def f: .body; .id | f`: true, `(.id | length) == (.body | length)`: true,
	} {
		if e, err := ParseExpression("--where", text); err != nil || e.needsBody != needs {
			t.Errorf("%s: %+v, %v", text, e, err)
		}
	}
}

func TestAFilterDoesNotRoundALongNumber(t *testing.T) {
	m := messaging.Stored{
		Message: messaging.Message{Content: messaging.Content{Body: []byte(`{"id":12345678901234567891}`)}},
	}
	for number, want := range map[string]bool{"12345678901234567891": true, "12345678901234567890": false} {
		byJQ, _ := ParseFilter(ToChange, []string{".body.id == " + number}, nil)
		byMatch, _ := ParseFilter(ToChange, nil, []string{"body.id=" + number})
		for _, filter := range []Filter{byJQ, byMatch} {
			if got, err := filter.Matches(t.Context(), m); got != want || err != nil {
				t.Errorf("%s: %v, %v", number, got, err)
			}
		}
	}
}

func TestAnEditKeepsEveryOtherByte(t *testing.T) {
	for _, c := range []struct{ body, edit, want string }{
		{`{"a": {"b" : 1 }, "b":2}`, "a.b=<é>", `{"a": {"b" : "<é>" }, "b":2}`},
		{`{"a":[ 1, {"b":2} ]}`, "a.1.b:=1.50", `{"a":[ 1, {"b":1.50} ]}`},
		{`{ }`, "a.b=x=y", `{ "a":{"b":"x=y"}}`},
		{`{"a":1,"a":2}`, "a:=null", `{"a":null,"a":null}`},
		{`{"a":"text"}`, "a.b=x", ""},
		{`{"a":[1]}`, "a.1=x", ""},
		{`{"a":1} x`, "a=x", ""},
	} {
		edits, err := ParseEdits(EditFlags{SetFields: []string{c.edit}})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := edits.Apply(messaging.Content{Body: []byte(c.body)}); (err != nil) != (c.want == "") ||
			(err == nil && string(got.Body) != c.want) {
			t.Errorf("%s with %s: %s, %v", c.body, c.edit, got.Body, err)
		}
	}
}
