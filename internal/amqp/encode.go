package amqp

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/google/uuid"
)

var big = binary.BigEndian

// Append encodes a value at the end of out.
func Append(out []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(out, codeNull)
	case bool:
		if v {
			return append(out, codeTrue)
		}
		return append(out, codeFalse)
	case uint8:
		return append(out, codeUbyte, v)
	case uint16:
		return big.AppendUint16(append(out, codeUshort), v)
	case uint32:
		return big.AppendUint32(append(out, codeUint), v)
	case uint64:
		if v <= math.MaxUint8 { // Artemis finds a message's sections only by the short form of their descriptors.
			return append(out, codeUlong8, byte(v))
		}
		return big.AppendUint64(append(out, codeUlong), v)
	case int8:
		return append(out, codeByte, byte(v))
	case int16:
		return big.AppendUint16(append(out, codeShort), uint16(v))
	case int32:
		return big.AppendUint32(append(out, codeInt), uint32(v))
	case int64:
		return big.AppendUint64(append(out, codeLong), uint64(v))
	case float32:
		return big.AppendUint32(append(out, codeFloat), math.Float32bits(v))
	case float64:
		return big.AppendUint64(append(out, codeDouble), math.Float64bits(v))
	case Char:
		return big.AppendUint32(append(out, codeChar), uint32(v))
	case Timestamp:
		return big.AppendUint64(append(out, codeTimestamp), uint64(v))
	case uuid.UUID:
		return append(append(out, codeUUID), v[:]...)
	case []byte:
		return appendSized(out, codeBinary8, codeBinary32, v)
	case string:
		return appendSized(out, codeString8, codeString32, v)
	case Symbol:
		return appendSized(out, codeSymbol8, codeSymbol32, v)
	case List:
		return appendCompound(out, codeList32, v)
	case Map:
		items := make(List, 0, 2*len(v))
		for _, pair := range v {
			items = append(items, pair.Key, pair.Value)
		}
		return appendCompound(out, codeMap32, items)
	case Described:
		return Append(Append(append(out, codeDescribed), v.Descriptor), v.Value)
	case Encoded:
		return append(out, v...)
	default:
		panic(fmt.Sprintf("%T is no AMQP type", value))
	}
}

func appendSized[T ~string | ~[]byte](out []byte, short, long byte, content T) []byte {
	if len(content) <= math.MaxUint8 {
		out = append(out, short, byte(len(content)))
	} else {
		out = big.AppendUint32(append(out, long), uint32(len(content)))
	}
	return append(out, content...)
}

func appendCompound(out []byte, code byte, items List) []byte {
	out = append(out, code, 0, 0, 0, 0)
	start := len(out)
	out = big.AppendUint32(out, uint32(len(items)))
	for _, item := range items {
		out = Append(out, item)
	}
	big.PutUint32(out[start-4:], uint32(len(out)-start))
	return out
}
