package queuetool

import (
	"bytes"
	"maps"
	"math"
	"strings"
	"testing"
	"time"
	"unicode"

	"acklab/internal/amqp"
	"acklab/internal/messaging"
)

func TestALineBringsItsMessageBackWhole(t *testing.T) {
	for readable, m := range map[string]messaging.Stored{
		`"types":{"n":"long"}`: withHeaders("n", "long", "9007199254740993"),
		`"priority":"a\u0000"`: withHeaders("priority", "string", "a\x00"),
		`"body":{"z":1,"\u017c":"<\ud83d\udce6\u2028\u007f","b":"AAE=","nan":"NaN"}`: withValue(messaging.MapKind,
			mapOf("z", int8(1), "ż", "<📦\u2028\x7f", "b", []byte{0, 1}, "nan", math.NaN())),
		`"body":[1,-0,null]`: withValue(messaging.StreamKind, amqp.List{int64(1), math.Copysign(0, -1), nil}),
		`"body":"x"`:         withValue(messaging.ValueKind, amqp.Symbol("x")),
		`"body":null`:        withValue(messaging.ValueKind, nil),
		`{"":"amqp"}`:        withValue(messaging.MapKind, mapOf(int32(1), "one")),
		`"bodyBase64":"eyB9`: withBody(messaging.MapKind, "{ }"),
		`"bodyBase64":"rO0=`: withBody(messaging.ObjectKind, "\xac\xed"),
		`"kind":"none"`:      withBody(messaging.NoBody, ""),
		`"body":""`:          withBody(messaging.BinaryValue, ""),
	} {
		m.ID, m.IDType, m.Sent = "ID:7", "ulong", time.UnixMilli(1234567890123)
		line, err := lineOf(m)
		if !bytes.Contains(line, []byte(readable)) || !beginsAsMessage(line) ||
			bytes.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII }) {
			t.Errorf("want %s in %s%v", readable, line, err)
		}
		got, err := messageOf(line)
		if err != nil || !bytes.Equal(got.Body, m.Body) || got.Kind != m.Kind || !maps.Equal(got.Headers, m.Headers) ||
			!maps.Equal(got.Types, m.Types) || !maps.Equal(got.FieldTypes, m.FieldTypes) || got.IDType != m.IDType ||
			!got.Sent.Equal(m.Sent) {
			t.Errorf("%s came back as %+v, %v", line, got, err)
		}
	}
}

func TestNoLineIsWrittenThatCouldNotBeImported(t *testing.T) {
	for _, m := range []messaging.Stored{
		{BodyUnknown: true}, {Opaque: "it is odd"}, withHeaders("n", "int", "x"), withBody(messaging.MapKind, "{"),
	} {
		if line, err := lineOf(m); err == nil {
			t.Errorf("%s", line)
		}
	}
}

func TestALineWhoseTypesDoNotFitIsRefused(t *testing.T) {
	for keys, want := range map[string]string{
		`"body":"","headers":{"n":"300"},"types":{"n":"byte"}`:      `header "n"`,
		`"body":"","headers":{"n":"3"},"types":{"n":"integer"}`:     "type integer",
		`"body":"","headers":{"n":"3"},"types":{"n":null}`:          "no type",
		`"body":"","types":{"n":"int"}`:                             "not among the headers",
		`"body":"","headers":{"priority":"3"}`:                      "a sender can set",
		`"body":"","kind":"mapp"`:                                   "none of",
		`"body":"x","kind":"none"`:                                  "has a body",
		`"body":[1],"kind":"map"`:                                   "JSON object",
		`"body":{},"kind":"stream"`:                                 "JSON list",
		`"bodyBase64":"AA==","kind":"map"`:                          "map body",
		`"body":{"a":1.5},"kind":"map","fieldTypes":{"/a":"int"}`:   "type int",
		`"body":{"a":true},"kind":"map","fieldTypes":{"/a":"long"}`: "as fieldTypes says",
		`"body":{"a":1},"kind":"map","fieldTypes":{"a":"long"}`:     "as fieldTypes says",
		`"body":{"a":1},"fieldTypes":{"/a":"long"}`:                 "needs the kind",
		`"body":"","sentAt":"today"`:                                "sentAt",
		`"body":"","idType":"uuid"`:                                 "no id",
		`"body":{},"kind":"map","format":1`:                         `need "format":2`,
	} {
		if _, err := messageOf([]byte(`{"format":2,` + keys + "}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", keys, err)
		}
	}
}
