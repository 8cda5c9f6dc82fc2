package queuetool

import (
	"fmt"
	"strings"
	"testing"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// edited words what the flags make of a message, or why it is kept.
func edited(t *testing.T, m messaging.Stored, flags EditFlags, word func(messaging.Content) string) string {
	t.Helper()
	edits, err := ParseEdits(flags)
	if err != nil {
		t.Fatal(err)
	}
	before := fmt.Sprint(m)
	c, err := edits.Apply(m.Content)
	if fmt.Sprint(m) != before {
		t.Errorf("%v changed the original", flags)
	}
	if err != nil {
		return "KEPT: " + err.Error()
	}
	return word(c)
}

func TestASetHeaderKeepsItsWidth(t *testing.T) {
	m := withHeaders("b", "byte", "1", "l", "long", "1", "f", "float", "1", "s", "", "1", "priority", "int", "1")
	for edit, want := range map[string]string{
		"b:=127": "byte 127", "l:=2": "long 2", "f:=2.50": "float 2.5", "s:=2": "int 2", "b:=true": "boolean true",
		"b=2": " 2", "new:=3000000000": "long 3000000000", "new:=1.0": "double 1", "priority=x": "string x",
		"b:=128":                    "KEPT: in the header b, 128 does not fit the type byte",
		"l:=1.5":                    "KEPT: in the header l, 1.5 does not fit the type long",
		"f:=16777217":               "KEPT: in the header f, 16777217 does not fit the type float",
		"new:=12345678901234567891": "KEPT: in the header new, 12345678901234567891 does not fit the type double",
		"expires=1":                 "KEPT: it has no header expires of its sender's, and that name cannot be added",
	} {
		name := edit[:strings.IndexAny(edit, ":=")]
		if got := edited(t, m, EditFlags{SetHeaders: []string{edit}}, func(c messaging.Content) string {
			return string(c.Types[name]) + " " + c.Headers[name]
		}); got != want {
			t.Errorf("%s: %s", edit, got)
		}
	}
}

func bodyAndTypes(c messaging.Content) string { return fmt.Sprintf("%s %v", c.Body, c.FieldTypes) }

func TestASetFieldKeepsItsType(t *testing.T) {
	short := withValue(messaging.MapKind, mapOf("a", int16(1)))
	char := withValue(messaging.MapKind, mapOf("a.b", amqp.Char('x')))
	nested := withValue(messaging.MapKind, mapOf("a", mapOf("b", int8(1))))
	for _, c := range []struct {
		m          messaging.Stored
		edit, want string
	}{
		{short, "a:=2", `{"a":2} map[/a:short]`},
		{short, "a=2", `{"a":"2"} map[]`},
		{short, "a:=null", `{"a":null} map[]`},
		{short, "b:= 1.50", `{"a":1,"b":1.5} map[/a:short /b:double]`},
		{short, "a:=40000", "does not fit the type short"},
		{short, "a:=[1]", "cannot hold the nested"},
		{short, "b.c=x", "cannot hold the nested"},
		{char, "a.b=y", `{"a.b":"y"} map[/a.b:char]`},
		{char, "a.b=yy", "not a value of the type char"},
		{char, "a.b:=1", `{"a.b":1} map[/a.b:int]`},
		{nested, "a.b:=2", `{"a":{"b":2}} map[/a/b:byte]`},
		{nested, "a=x", `{"a":"x"} map[]`},
		{withValue(messaging.StreamKind, amqp.List{int64(1)}), "0:=2", `[2] map[/0:long]`},
		{withBody(messaging.ObjectKind, "{}"), "a=x", "Java object"},
		{withBody(messaging.NoBody, ""), "a=x", "no body"},
	} {
		if got := edited(t, c.m, EditFlags{SetFields: []string{c.edit}}, bodyAndTypes); !strings.Contains(got, c.want) {
			t.Errorf("%s on %s: %s", c.edit, c.m.Body, got)
		}
	}
}

func TestAReplacementIsPlainText(t *testing.T) {
	xml := withBody("", `<a u="kg">1.*\n 1.*</a>`)
	for _, c := range []struct {
		m          messaging.Stored
		edit, want string
	}{
		{xml, `1.*=$1`, `<a u="kg">$1\n $1</a>`},
		{xml, `u\="kg"=u\="g"`, `<a u="g">`},
		{xml, `\n=`, `1.* 1.*`},
		{xml, `KG=g`, `KEPT: its body does not hold "KG"`},
		{withBody(messaging.BinaryValue, "\xffa"), "a=b", "\xffb"},
		{withBody(messaging.MapKind, `{"a":1}`), "a=b", "--set-field"},
		{withBody(messaging.ObjectKind, "a"), "a=b", "Java object"},
	} {
		if got := edited(t, c.m, EditFlags{Replacements: []string{c.edit}}, bodyAndTypes); !strings.Contains(got, c.want) {
			t.Errorf("%s on %s: %s", c.edit, c.m.Body, got)
		}
	}
}

func TestAnEditThatIsUnclearIsRefused(t *testing.T) {
	for _, c := range []struct {
		flags  EditFlags
		advice string
	}{
		{EditFlags{Replacements: []string{`u="kg"=u="g"`}}, `Write \=`},
		{EditFlags{Replacements: []string{`a\=b`}}, "OLD=NEW"},
		{EditFlags{Replacements: []string{"=b"}}, "OLD=NEW"},
		{EditFlags{SetHeaders: []string{"a:=north"}}, "a number, true or false"},
		{EditFlags{SetHeaders: []string{"a:=007"}}, "a number, true or false"},
		{EditFlags{SetHeaders: []string{":=1"}}, "NAME=VALUE"},
		{EditFlags{RemoveHeaders: []string{"a=1"}}, "only the header's name"},
		{EditFlags{RemoveHeaders: []string{"a"}, SetHeaders: []string{"a=1"}}, "contradicts"},
	} {
		if _, err := ParseEdits(c.flags); exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), c.advice) {
			t.Errorf("%v: %v", c.flags, err)
		}
	}
}
