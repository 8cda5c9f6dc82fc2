package amqp

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAValueSurvivesJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := anyValue(3).Draw(t, "value")
		got, err := FromJSON(ToJSON(value))
		wantSame(t, value, got, err)
	})
}

func TestJSONKeepsOrderAndNamesTypesByPointer(t *testing.T) {
	document, types := ToJSON(Map{
		{"z", "<é>"}, {"a/~", List{int16(1), nil, true}}, {"nan", math.NaN()}, {"twice", Map{{"k", nil}, {"k", nil}}},
	})
	wantSame(t, `{"z":"<é>","a/~":[1,null,true],"nan":"NaN","twice":"0QAAAAwAAAAEoQFrQKEBa0A="}`, string(document), nil)
	wantSame(t, map[string]Type{"/a~1~0/0": "short", "/nan": Double, "/twice": Other}, types, nil)
}

func TestJSONWithoutTypes(t *testing.T) {
	got, err := FromJSON([]byte(`{"n": [1, 4294967296, 0.5, "1"]}`), nil)
	wantSame(t, Map{{"n", List{int32(1), int64(1 << 32), 0.5, "1"}}}, got, err)
}

func TestBadJSONIsRefused(t *testing.T) {
	nest := func(depth int) string { return strings.Repeat("[", depth) + "null" + strings.Repeat("]", depth) }
	for _, document := range []string{``, `{"n":`, `1 2`, `{"n":300}`, `{"n":"x"}`, nest(deepestValue + 1)} {
		if _, err := FromJSON([]byte(document), map[string]Type{"/n": "byte"}); err == nil {
			t.Errorf("%.20s was read", document)
		}
	}
	got, err := FromJSON([]byte(nest(deepestValue)), nil)
	wantSame(t, nested(deepestValue), got, err)
}
