package amqp

import (
	"bytes"
	"encoding/hex"
	"errors"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	"pgregory.net/rapid"
)

func fromHex(spaced string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(spaced, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

func as[T, From any](from *rapid.Generator[From], convert func(From) T) *rapid.Generator[any] {
	return rapid.Map(from, convert).AsAny()
}

// anyValue has texts that are not UTF-8, maps that are no JSON object, and values too long for a one-byte size.
func anyValue(depth int) *rapid.Generator[any] {
	raw := rapid.OneOf(rapid.SliceOfN(rapid.Byte(), 0, 8), rapid.SliceOfN(rapid.Byte(), 254, 257))
	text := rapid.OneOf(rapid.String(), rapid.Map(raw, func(b []byte) string { return string(b) }))
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), raw.AsAny(), text.AsAny(),
		rapid.Uint8().AsAny(), rapid.Uint16().AsAny(), rapid.Uint32().AsAny(), rapid.Uint64().AsAny(),
		rapid.Int8().AsAny(), rapid.Int16().AsAny(), rapid.Int32().AsAny(), rapid.Int64().AsAny(),
		rapid.Float32().AsAny(), rapid.Float64().AsAny(),
		as(text, func(s string) Symbol { return Symbol(s) }),
		as(rapid.Uint32(), func(n uint32) Char { return Char(n) }),
		as(rapid.Int64(), func(n int64) Timestamp { return Timestamp(n) }),
		as(rapid.SliceOfN(rapid.Byte(), 16, 16), func(b []byte) uuid.UUID { return uuid.UUID(b) }),
		as(rapid.Uint32(), func(n uint32) Encoded { return big.AppendUint32([]byte{0x74}, n) }), // a decimal32
	}
	if depth == 0 {
		return rapid.OneOf(kinds...)
	}
	inner := anyValue(depth - 1)
	return rapid.OneOf(inner, anyMap(inner).AsAny(),
		as(rapid.SliceOfN(inner, 0, 4), func(items []any) List { return items }),
		as(rapid.SliceOfN(inner, 2, 2), func(two []any) Described { return Described{two[0], two[1]} }))
}

func anyMap(values *rapid.Generator[any]) *rapid.Generator[Map] {
	keys := rapid.OneOf(rapid.StringMatching(`[a0/~]{0,3}`).AsAny(), values)
	pair := rapid.Custom(func(t *rapid.T) Pair { return Pair{keys.Draw(t, "key"), values.Draw(t, "value")} })
	return rapid.Map(rapid.SliceOfN(pair, 0, 4), func(pairs []Pair) Map { return pairs })
}

func wantSame(t rapid.TB, want, got any, err error) {
	t.Helper()
	if err == nil && reflect.DeepEqual(want, got) { // cmp takes twice as long for each level of nesting.
		return
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateNaNs()); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestAValueSurvivesItsEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := anyValue(3).Draw(t, "value")
		got, rest, err := Decode(append(Append(nil, value), "rest"...))
		wantSame(t, value, got, err)
		wantSame(t, "rest", string(rest), nil)
	})
}

// The constructors are those of the specification's section 1.6.
func TestKnownEncodings(t *testing.T) {
	const written, onlyRead = true, false
	for _, known := range []struct {
		hex     string
		value   any
		written bool
	}{
		{"40", nil, written},
		{"41", true, written},
		{"42", false, written},
		{"56 01", true, onlyRead},
		{"56 00", false, onlyRead},
		{"50 ff", uint8(255), written},
		{"60 0102", uint16(258), written},
		{"70 01020304", uint32(0x01020304), written},
		{"52 ff", uint32(255), onlyRead},
		{"43", uint32(0), onlyRead},
		{"80 0000000000000100", uint64(256), written},
		{"53 ff", uint64(255), written},
		{"44", uint64(0), onlyRead},
		{"51 fe", int8(-2), written},
		{"61 fffe", int16(-2), written},
		{"71 fffffffe", int32(-2), written},
		{"54 fe", int32(-2), onlyRead},
		{"81 fffffffffffffffe", int64(-2), written},
		{"55 fe", int64(-2), onlyRead},
		{"72 3fc00000", float32(1.5), written},
		{"82 bff8000000000000", -1.5, written},
		{"73 0001f600", Char('😀'), written},
		{"83 0000013167adb8a1", Timestamp(1311704463521), written},
		{"98 f81d4fae7dec11d0a76500a0c91e6bf6", uuid.MustParse("f81d4fae-7dec-11d0-a765-00a0c91e6bf6"), written},
		{"a0 02 00ff", []byte{0, 255}, written},
		{"b0 00000001 07", []byte{7}, onlyRead},
		{"a1 02 c3a9", "é", written},
		{"a1 ff" + strings.Repeat("61", 255), strings.Repeat("a", 255), written},
		{"b1 00000100" + strings.Repeat("61", 256), strings.Repeat("a", 256), written},
		{"a3 01 61", Symbol("a"), written},
		{"b3 00000001 61", Symbol("a"), onlyRead},
		{"45", List{}, onlyRead},
		{"c0 03 02 41 40", List{true, nil}, onlyRead},
		{"d0 00000006 00000002 41 40", List{true, nil}, written},
		{"c1 05 02 a10161 41", Map{{"a", true}}, onlyRead},
		{"d1 00000008 00000002 a10161 41", Map{{"a", true}}, written},
		{"00 a10355524c a10161", Described{"URL", "a"}, written},
		{"e0 04 02 50 01 02", Encoded(fromHex("e0 04 02 50 01 02")), written},
		{"84 0102030405060708", Encoded(fromHex("84 0102030405060708")), written},
	} {
		data := fromHex(known.hex)
		got, rest, err := Decode(data)
		wantSame(t, known.value, got, err)
		if len(rest) > 0 || (known.written && !bytes.Equal(Append(nil, known.value), data)) {
			t.Errorf("%s leaves %x, and is written as %x", known.hex, rest, Append(nil, known.value))
		}
		for size := range data {
			if _, _, err := Decode(data[:size]); !errors.Is(err, ErrMalformed) {
				t.Errorf("%x: %v", data[:size], err)
			}
		}
	}
}

func nested(depth int) (value any) {
	for range depth {
		value = List{value}
	}
	return value
}

func TestMalformedValuesAreRefused(t *testing.T) {
	for name, data := range map[string][]byte{
		"no constructor":              fromHex("10"),
		"a size past the end":         fromHex("b0 ffffffff 00"),
		"a count past the end":        fromHex("d0 00000005 ffffffff 40"),
		"no count":                    fromHex("c0 00"),
		"an item past its list's end": fromHex("c0 02 01 a1 01 61"),
		"a key with no value":         fromHex("c1 02 01 40"),
		"endless descriptors":         make([]byte, 1<<20),
		"lists that are too deep":     Append(nil, nested(deepestValue+1)),
	} {
		if _, _, err := Decode(data); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: %v", name, err)
		}
	}
	got, _, err := Decode(Append(nil, nested(deepestValue)))
	wantSame(t, nested(deepestValue), got, err)
}

func TestCountsThatLieReserveNoMemory(t *testing.T) {
	const size = 1 << 16
	data := bytes.Repeat([]byte{0x10}, size)
	for range deepestValue { // Each list claims an item for every byte.
		head := big.AppendUint32(big.AppendUint32([]byte{codeList32}, uint32(len(data)+4)), size)
		data = append(head, data...)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _, err := Decode(data)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 16*size {
		t.Errorf("%d bytes for %d: %v", used, len(data), err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(fromHex("00 5377 c1 08 02 a10161 c0020141"))
	f.Add(fromHex("e0 04 02 50 01 02"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = DecodeMessage(data)
		value, _, err := Decode(data)
		if err != nil {
			return
		}
		again, _, err := Decode(Append(nil, value))
		wantSame(t, Append(nil, value), Append(nil, again), err)
		document, types := ToJSON(value)
		again, err = FromJSON(document, types)
		documentAgain, typesAgain := ToJSON(again)
		wantSame(t, string(document), string(documentAgain), err)
		wantSame(t, types, typesAgain, nil)
	})
}
