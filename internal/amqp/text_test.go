package amqp

import (
	"math"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestAValueSurvivesItsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := anyValue(1).Draw(t, "value")
		kind, text := Format(value)
		got, err := kind.Parse(text)
		wantSame(t, value, got, err)
		if !utf8.ValidString(text) {
			t.Errorf("%q is not UTF-8", text)
		}
	})
}

// Exports hold these, so they may never change.
func TestKnownTexts(t *testing.T) {
	for _, known := range []struct {
		value any
		kind  Type
		text  string
	}{
		{int8(-128), "byte", "-128"},
		{uint64(math.MaxUint64), "ulong", "18446744073709551615"},
		{float32(0.1), "float", "0.1"},
		{math.NaN(), "double", "NaN"},
		{math.Inf(-1), "double", "-Inf"},
		{Char('é'), "char", "é"},
		{Char(0xd800), "amqp", "cwAA2AA="},
		{Timestamp(1311704463521), "timestamp", "2011-07-26T18:21:03.521Z"},
		{[]byte{255}, "binary", "/w=="},
		{"\xff", "amqp", "oQH/"},
	} {
		if kind, text := Format(known.value); kind != known.kind || text != known.text {
			t.Errorf("%v is the %s %q", known.value, kind, text)
		}
		got, err := known.kind.Parse(known.text)
		wantSame(t, known.value, got, err)
	}
}

func TestTextThatIsNotOfItsTypeIsRefused(t *testing.T) {
	for kind, texts := range map[Type][]string{
		"byte": {"128"}, "ushort": {"-1", "65536"}, Int: {"2147483648", "1.0", ""}, "float": {"1e39"}, Boolean: {"yes"},
		"char": {"", "ab", "\xff"}, "timestamp": {"today"}, "uuid": {"1"}, "binary": {"!"}, "colour": {"red"},
		Other: {"", "QEA=", "oQU=", "YAEC!!!!"},
	} {
		for _, text := range texts {
			if value, err := kind.Parse(text); err == nil {
				t.Errorf("%q is the %s %v", text, kind, value)
			}
		}
	}
}

func TestANumberGetsJavasType(t *testing.T) {
	for text, want := range map[string]Type{"-2147483648": Int, "2147483648": Long, "1.0": Double, "1e3": Double} {
		if got := NumberType(text); got != want {
			t.Errorf("%s is a %s", text, got)
		}
	}
}
