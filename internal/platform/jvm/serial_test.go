package jvm

import (
	"encoding/base64"
	"encoding/binary"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// javaStream is what OpenJDK 17's ObjectOutputStream wrote for a Row:
//
//	class Base implements Serializable { long id = -2; }
//	class Row extends Base {
//	    boolean ok = true; byte b = -1; short s = 3; int i = 4; float f = 1.5f; double d = 2.5;
//	    String text = "é\0😀", again = text; byte[] raw = {1, 2}; int[] ints = {7};
//	    Object none, boxed = 9L, self = this; Map<String, Object> map = new HashMap<>(Map.of("k", 5));
//	}
var javaStream, _ = base64.StdEncoding.DecodeString("" +
	"rO0ABXNyAAVTJFJvdzXaIspnzyyxAgAOQgABYkQAAWRGAAFmSQABaVoAAm9rUwABc0wABWFnYWludAASTGphdmEvbGFuZy9TdHJpbmc7" +
	"TAAFYm94ZWR0ABJMamF2YS9sYW5nL09iamVjdDtbAARpbnRzdAACW0lMAANtYXB0AA9MamF2YS91dGlsL01hcDtMAARub25lcQB+AAJb" +
	"AANyYXd0AAJbQkwABHNlbGZxAH4AAkwABHRleHRxAH4AAXhyAAZTJEJhc2WuHaULhB6QnAIAAUoAAmlkeHD//////////v9ABAAAAAAA" +
	"AD/AAAAAAAAEAQADdAAKw6nAgO2gve24gHNyAA5qYXZhLmxhbmcuTG9uZzuL5JDMjyPfAgABSgAFdmFsdWV4cgAQamF2YS5sYW5nLk51" +
	"bWJlcoaslR0LlOCLAgAAeHAAAAAAAAAACXVyAAJbSU26YCZ26rKlAgAAeHAAAAABAAAAB3NyABFqYXZhLnV0aWwuSGFzaE1hcAUH2sHD" +
	"FmDRAwACRgAKbG9hZEZhY3RvckkACXRocmVzaG9sZHhwP0AAAAAAAAF3CAAAAAIAAAABdAABa3NyABFqYXZhLmxhbmcuSW50ZWdlchLi" +
	"oKT3gYc4AgABSQAFdmFsdWV4cQB+AAoAAAAFeHB1cgACW0Ks8xf4BghU4AIAAHhwAAAAAgECcQB+AAdxAH4ACA==")

func TestAStreamThatJavaWrote(t *testing.T) {
	value, err := Deserialize(javaStream)
	row, _ := value.(*Object)
	if err != nil || row == nil || row.Field("self") != value {
		t.Fatalf("got %T, %v", value, err)
	}
	delete(row.Fields, "self")
	want := &Object{Class: "S$Row", Fields: map[string]any{
		"id": int64(-2), "ok": true, "b": int8(-1), "s": int16(3), "i": int32(4), "f": float32(1.5), "d": 2.5,
		"text": "é\x00😀", "again": "é\x00😀", "raw": []byte{1, 2}, "ints": []any{int32(7)}, "none": nil, "boxed": int64(9),
		"map": &Object{
			Class: "java.util.HashMap", Fields: map[string]any{"loadFactor": float32(0.75), "threshold": int32(1)},
			Extra: []any{"k", int32(5)},
		},
	}}
	if diff := cmp.Diff(want, row); diff != "" {
		t.Error(diff)
	}
}

func TestAStreamThatIsCutShortIsRefused(t *testing.T) {
	for size := range javaStream {
		if _, err := Deserialize(javaStream[:size]); err == nil {
			t.Errorf("%d bytes of %d were read", size, len(javaStream))
		}
	}
}

const (
	streamHeader = "\xac\xed\x00\x05"
	// A class's description, up to its superclass, with no fields.
	objectArrayClass = "\x72\x00\x02[L" + "serialID" + "\x02\x00\x00\x78"
)

func reference(handle int) string {
	return string(binary.BigEndian.AppendUint32([]byte{tagReference}, uint32(firstHandle+handle)))
}

func TestMalformedStreamsAreRefused(t *testing.T) {
	array := "\x75" + objectArrayClass + "\x70"
	deepArrays, longLineage := array+"\x00\x00\x00\x01", array+"\x00\x00\x03\xe9"+objectArrayClass+"\x70"
	for i := range 1000 {
		deepArrays += "\x75" + reference(0) + "\x00\x00\x00\x01"
		longLineage += objectArrayClass + reference(2+i)
	}
	for name, content := range map[string]string{
		"a handle that was never given": reference(0),
		"an object with no class":       "\x73\x70",
		"a string past the end":         "\x7c\xff\xff\xff\xff\xff\xff\xff\xff",
		"an array past the end":         array + "\xff\xff\xff\xff",
		"arrays that are too deep":      deepArrays + "\x70",
		"too many superclasses":         longLineage,
	} {
		if _, err := Deserialize([]byte(streamHeader + content)); err == nil {
			t.Errorf("%s was read", name)
		}
	}
}

func FuzzDeserialize(f *testing.F) {
	f.Add(javaStream)
	f.Fuzz(func(_ *testing.T, stream []byte) { _, _ = Deserialize(stream) })
}
