package amqp

import (
	"errors"
	"math"

	"github.com/google/uuid"
)

// ErrMalformed is why bytes are no AMQP value.
var ErrMalformed = errors.New("it is not well-formed AMQP")

// deepestValue keeps a stranger's message from using up the stack.
const deepestValue = 100

// Decode reads the first value of data, which its []byte values go on pointing into.
func Decode(data []byte) (value any, rest []byte, err error) { return decode(data, 0) }

func decode(data []byte, depth int) (value any, rest []byte, err error) {
	if len(data) == 0 || depth > deepestValue {
		return nil, nil, ErrMalformed
	}
	code := data[0]
	if code == codeDescribed {
		return decodeDescribed(data[1:], depth+1)
	}
	content, rest, err := cut(data)
	if err != nil {
		return nil, nil, err
	}
	switch code {
	case codeList8, codeMap8:
		value, err = decodeCompound(content, 1, code == codeMap8, depth+1)
	case codeList32, codeMap32:
		value, err = decodeCompound(content, 4, code == codeMap32, depth+1)
	default:
		value = scalar(code, content, data[:len(data)-len(rest)])
	}
	return value, rest, err
}

func decodeDescribed(data []byte, depth int) (any, []byte, error) {
	descriptor, data, err := decode(data, depth)
	if err != nil {
		return nil, nil, err
	}
	value, rest, err := decode(data, depth)
	return Described{descriptor, value}, rest, err
}

// cut finds the end of a value by its constructor.
func cut(data []byte) (content, rest []byte, err error) {
	var start, size uint64 = 1, 0
	switch category := data[0] >> 4; category {
	case 0x4:
	case 0x5, 0x6, 0x7, 0x8, 0x9:
		size = 1 << (category - 0x5)
	case 0xa, 0xc, 0xe:
		start = 2
	case 0xb, 0xd, 0xf:
		start = 5
	default:
		return nil, nil, ErrMalformed
	}
	if start > 1 && start <= uint64(len(data)) {
		size = number(data[1:start])
	}
	if start+size > uint64(len(data)) {
		return nil, nil, ErrMalformed
	}
	return data[start : start+size : start+size], data[start+size:], nil
}

func number(bigEndian []byte) (n uint64) {
	for _, b := range bigEndian {
		n = n<<8 | uint64(b)
	}
	return n
}

func decodeCompound(content []byte, countSize int, isMap bool, depth int) (any, error) {
	if len(content) < countSize {
		return nil, ErrMalformed
	}
	count, content := number(content[:countSize]), content[countSize:]
	if count > uint64(len(content)) || (isMap && count%2 == 1) {
		return nil, ErrMalformed
	}
	const trustedCount = 64 // Lists within lists could each claim the same bytes.
	items := make(List, 0, min(count, trustedCount))
	for range count {
		item, rest, err := decode(content, depth)
		if err != nil {
			return nil, err
		}
		items, content = append(items, item), rest
	}
	if !isMap {
		return items, nil
	}
	pairs := make(Map, count/2)
	for i := range pairs {
		pairs[i] = Pair{items[2*i], items[2*i+1]}
	}
	return pairs, nil
}

func scalar(code byte, content, whole []byte) any {
	switch code {
	case codeNull:
		return nil
	case codeTrue, codeFalse:
		return code == codeTrue
	case codeBoolean:
		return content[0] != 0
	case codeList0:
		return List{}
	case codeUbyte:
		return content[0]
	case codeUshort:
		return uint16(number(content))
	case codeUint0, codeUint8, codeUint:
		return uint32(number(content))
	case codeUlong0, codeUlong8, codeUlong:
		return number(content)
	case codeByte:
		return int8(content[0])
	case codeShort:
		return int16(number(content))
	case codeInt8:
		return int32(int8(content[0]))
	case codeInt:
		return int32(number(content))
	case codeLong8:
		return int64(int8(content[0]))
	case codeLong:
		return int64(number(content))
	case codeFloat:
		return math.Float32frombits(uint32(number(content)))
	case codeDouble:
		return math.Float64frombits(number(content))
	case codeChar:
		return Char(number(content))
	case codeTimestamp:
		return Timestamp(number(content))
	case codeUUID:
		return uuid.UUID(content)
	case codeBinary8, codeBinary32:
		return content
	case codeString8, codeString32:
		return string(content)
	case codeSymbol8, codeSymbol32:
		return Symbol(content)
	default:
		return Encoded(whole)
	}
}
