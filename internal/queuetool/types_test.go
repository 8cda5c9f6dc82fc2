package queuetool

import (
	"strings"
	"testing"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
)

// withHeaders has a header for each name, type and value.
func withHeaders(triples ...string) (m messaging.Stored) {
	for i := 0; i < len(triples); i += 3 {
		m.Content = m.WithTypedHeader(triples[i], triples[i+2], amqp.Type(triples[i+1]))
	}
	return m
}

func withBody(kind messaging.Kind, body string) (m messaging.Stored) {
	m.Kind, m.Body = kind, []byte(body)
	return m
}

func withValue(kind messaging.Kind, value any) (m messaging.Stored) {
	m.Kind = kind
	m.Body, m.FieldTypes = amqp.ToJSON(value)
	return m
}

func mapOf(keysAndValues ...any) (pairs amqp.Map) {
	for i := 0; i < len(keysAndValues); i += 2 {
		pairs = append(pairs, amqp.Pair{Key: keysAndValues[i], Value: keysAndValues[i+1]})
	}
	return pairs
}

func TestAFilterSeesAHeadersType(t *testing.T) {
	m := withHeaders("n", "int", "99", "id", "long", "9007199254740993", "f", "float", "0.1", "big", "double", "1e+21",
		"nan", "double", "NaN", "inf", "float", "+Inf", "on", "boolean", "false", "nil", "null", "null",
		"c", "char", "7", "s", "", "99")
	for want, texts := range map[string][]string{
		"yes": {
			`.headers.n < 101`, `.headers.id == 9007199254740993`, `.headers.f == 0.1`, `.headers.big > 1e20`,
			`.headers.on == false`, `.headers.nil == null`, `.headers.c == "7"`, `.headers.nan == "NaN"`,
			`(.headers.n | tonumber) == 99`,
		},
		"no":        {`.headers.n > 101`, `.headers.id == 9007199254740992`, `.headers.on`},
		"undecided": {`.headers.n == "99"`, `.headers.s == 99`, `.headers.nan < 1`, `.headers.inf != 1`, `.headers.c > 1`},
	} {
		for _, text := range texts {
			if got := verdictOn(t, m, ToChange, []string{text}, nil); !strings.HasPrefix(got, want) {
				t.Errorf("%s: want %s, got %s", text, want, got)
			}
		}
	}
	for name, text := range m.Headers {
		if got := verdictOn(t, m, ToChange, nil, []string{"headers." + name + "=" + text}); got != "yes" {
			t.Errorf("--match of %s=%s: %s", name, text, got)
		}
	}
}

func TestABodyThatCannotBeReadDecidesNothing(t *testing.T) {
	object, none := withBody(messaging.ObjectKind, "\xac\xed\x00\x05"), withBody(messaging.NoBody, "")
	unknown := messaging.Stored{BodyUnknown: true}
	for _, c := range []struct {
		m          messaging.Stored
		text, want string
	}{
		{unknown, `.size == 0`, "undecided"},
		{unknown, `body.a`, "undecided"},
		{object, `.body.a != 1`, "undecided"},
		{object, `.body == null`, "undecided"},
		{object, `"\(.["body"].a)" == "null"`, "undecided"},
		{object, `body.a`, "undecided"},
		{object, `.size == 4`, "yes"},
		{object, `select(.headers.a == null)`, "yes"},
		{none, `.body == null and .size == 0`, "yes"},
		{withValue(messaging.MapKind, mapOf("n", int16(5))), `.body.n > 4`, "yes"},
	} {
		for _, purpose := range []Purpose{ToLook, ToChange} {
			if got := verdictOn(t, c.m, purpose, []string{c.text}, nil); !strings.HasPrefix(got, c.want) {
				t.Errorf("%s on %q: %s", c.text, c.m.Kind, got)
			}
		}
		by, _ := ParseExpression("--group-by", c.text)
		if key, err := by.Key(t.Context(), c.m); isUndecided(err) != (c.want == "undecided") {
			t.Errorf("%s on %q makes the group %s, %v", c.text, c.m.Kind, key, err)
		}
	}
	if shown := ShownBody(unknown); *shown.Text != "unknown" || ShownBody(none).Text != nil {
		t.Errorf("an unknown body shows as %q", *shown.Text)
	}
}
