package amqp

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
)

// Type names a value's type, as the specification does.
type Type string

// The types that code asks for by name. Parse has them all.
const (
	String  Type = "string"
	Null    Type = "null"
	Boolean Type = "boolean"
	Int     Type = "int"
	Long    Type = "long"
	Double  Type = "double"
	// Other is any type with no text of its own. Its text is its encoding, in Base64.
	Other Type = "amqp"
)

// IsNumber reports whether the type's text is a JSON number, NaN and the infinities aside.
func (t Type) IsNumber() bool {
	switch t {
	case "byte", "short", Int, Long, "ubyte", "ushort", "uint", "ulong", "float", Double:
		return true
	default:
		return false
	}
}

// NumberType is the type that Java gives a literal.
func NumberType(text string) Type {
	for _, t := range []Type{Int, Long} {
		if _, err := t.Parse(text); err == nil {
			return t
		}
	}
	return Double
}

const moment = "2006-01-02T15:04:05.000Z07:00"

// Format writes a value as readable text, from which Parse makes the same value.
func Format(value any) (Type, string) {
	switch v := value.(type) {
	case string:
		if utf8.ValidString(v) {
			return String, v
		}
	case nil:
		return Null, "null"
	case bool:
		return Boolean, strconv.FormatBool(v)
	case int8:
		return "byte", fmt.Sprint(v)
	case int16:
		return "short", fmt.Sprint(v)
	case int32:
		return Int, strconv.Itoa(int(v))
	case int64:
		return Long, strconv.FormatInt(v, 10)
	case uint8:
		return "ubyte", fmt.Sprint(v)
	case uint16:
		return "ushort", fmt.Sprint(v)
	case uint32:
		return "uint", fmt.Sprint(v)
	case uint64:
		return "ulong", fmt.Sprint(v)
	case float32:
		return "float", fmt.Sprint(v)
	case float64:
		return Double, fmt.Sprint(v)
	case Char:
		if utf8.ValidRune(rune(v)) {
			return "char", string(rune(v))
		}
	case Timestamp:
		if at := time.UnixMilli(int64(v)).UTC(); at.Year() >= 0 && at.Year() <= 9999 {
			return "timestamp", at.Format(moment)
		}
	case uuid.UUID:
		return "uuid", v.String()
	case []byte:
		return "binary", base64.StdEncoding.EncodeToString(v)
	case Symbol:
		if utf8.ValidString(string(v)) {
			return "symbol", string(v)
		}
	}
	return Other, base64.StdEncoding.EncodeToString(Append(nil, value))
}

// Parse reads a value of the type. The empty type is String.
func (t Type) Parse(text string) (any, error) {
	value, err := t.parse(text)
	if err != nil {
		return nil, fmt.Errorf("%.40q is not a value of the type %.20s", text, t)
	}
	return value, nil
}

func (t Type) parse(text string) (any, error) {
	switch t {
	case "", String:
		return text, nil
	case Null:
		return nil, nil
	case Boolean:
		return strconv.ParseBool(text)
	case "byte":
		return parseInt[int8](text, 8)
	case "short":
		return parseInt[int16](text, 16)
	case Int:
		return parseInt[int32](text, 32)
	case Long:
		return parseInt[int64](text, 64)
	case "ubyte":
		return parseUint[uint8](text, 8)
	case "ushort":
		return parseUint[uint16](text, 16)
	case "uint":
		return parseUint[uint32](text, 32)
	case "ulong":
		return parseUint[uint64](text, 64)
	case "float":
		n, err := strconv.ParseFloat(text, 32)
		return float32(n), err
	case Double:
		return strconv.ParseFloat(text, 64)
	case "char":
		if runes := []rune(text); len(runes) == 1 && utf8.ValidString(text) {
			return Char(runes[0]), nil
		}
	case "timestamp":
		at, err := time.Parse(time.RFC3339, text)
		return Timestamp(at.UnixMilli()), err
	case "uuid":
		return uuid.Parse(text)
	case "binary":
		return base64.StdEncoding.DecodeString(text)
	case "symbol":
		return Symbol(text), nil
	case Other:
		encoded, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return nil, err
		}
		if value, rest, err := Decode(encoded); len(rest) == 0 {
			return value, err
		}
	}
	return nil, strconv.ErrSyntax
}

func parseInt[T int8 | int16 | int32 | int64](text string, bits int) (any, error) {
	n, err := strconv.ParseInt(text, 10, bits)
	return T(n), err
}

func parseUint[T uint8 | uint16 | uint32 | uint64](text string, bits int) (any, error) {
	n, err := strconv.ParseUint(text, 10, bits)
	return T(n), err
}
