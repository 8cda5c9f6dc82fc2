package amqp

// A value is nil, a bool, a sized integer or float, a string, a []byte, a uuid.UUID, or one of these.
type (
	// Char is one Unicode code point.
	Char uint32
	// Timestamp is in milliseconds since 1970.
	Timestamp int64
	// Symbol is a name from a fixed set.
	Symbol string
	// List holds values of any types.
	List []any
	// Map keeps its order.
	Map []Pair
	// Encoded is an array or a decimal, left as it came.
	Encoded []byte
)

// Pair is one entry of a Map.
type Pair struct{ Key, Value any }

// Described is a value with a descriptor, which says what it means.
type Described struct{ Descriptor, Value any }

// Get returns nil for a key that is absent.
func (m Map) Get(key string) any {
	for _, pair := range m {
		if Text(pair.Key) == key {
			return pair.Value
		}
	}
	return nil
}

// At returns nil for a field that the list leaves out.
func (l List) At(index int) any {
	if index >= len(l) {
		return nil
	}
	return l[index]
}

// Text is the text of a string or a symbol, and "" for any other value.
func Text(value any) string {
	if symbol, isSymbol := value.(Symbol); isSymbol {
		return string(symbol)
	}
	text, _ := value.(string)
	return text
}

func composite(code uint64, fields ...any) Described { return Described{code, List(fields)} }

// fieldsOf takes a composite apart. Its code is 0 if the value is none.
func fieldsOf(value any) (code uint64, fields List) {
	described, _ := value.(Described)
	code, _ = described.Descriptor.(uint64)
	fields, _ = described.Value.(List)
	return code, fields
}

// The constructors of the specification's part 1. Each one's high four bits give its size.
const (
	codeDescribed = 0x00
	codeNull      = 0x40
	codeTrue      = 0x41
	codeFalse     = 0x42
	codeUint0     = 0x43
	codeUlong0    = 0x44
	codeList0     = 0x45
	codeUbyte     = 0x50
	codeByte      = 0x51
	codeUint8     = 0x52
	codeUlong8    = 0x53
	codeInt8      = 0x54
	codeLong8     = 0x55
	codeBoolean   = 0x56
	codeUshort    = 0x60
	codeShort     = 0x61
	codeUint      = 0x70
	codeInt       = 0x71
	codeFloat     = 0x72
	codeChar      = 0x73
	codeUlong     = 0x80
	codeLong      = 0x81
	codeDouble    = 0x82
	codeTimestamp = 0x83
	codeUUID      = 0x98
	codeBinary8   = 0xa0
	codeString8   = 0xa1
	codeSymbol8   = 0xa3
	codeBinary32  = 0xb0
	codeString32  = 0xb1
	codeSymbol32  = 0xb3
	codeList8     = 0xc0
	codeMap8      = 0xc1
	codeList32    = 0xd0
	codeMap32     = 0xd1
)
