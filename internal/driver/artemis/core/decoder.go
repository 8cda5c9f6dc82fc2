package core

import (
	"encoding/binary"
	"math"
	"unicode/utf16"

	"acklab/internal/amqp"
)

// decoder reads zeros past the end of its bytes, and remembers that.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) take(size int) []byte {
	const widestNumber = 8
	if size < 0 || size > len(d.rest) {
		d.rest, d.failed = nil, true
		return make([]byte, widestNumber)
	}
	taken := d.rest[:size]
	d.rest = d.rest[size:]
	return taken
}

func (d *decoder) byte() byte { return d.take(1)[0] }

func (d *decoder) flag() bool { return d.byte() != 0 }

func (d *decoder) short() uint16 { return big.Uint16(d.take(2)) }

func (d *decoder) int() int32 { return int32(big.Uint32(d.take(4))) }

func (d *decoder) long() int64 { return int64(big.Uint64(d.take(8))) }

func (d *decoder) bytes() []byte { return d.take(int(d.int())) }

func (d *decoder) simpleString() string {
	encoded := d.bytes()
	units := make([]uint16, len(encoded)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(encoded[2*i:])
	}
	return string(utf16.Decode(units))
}

// skipText passes over what packet.optionalText writes.
func (d *decoder) skipText() {
	if !d.flag() {
		return
	}
	switch length := int(d.int()); {
	case length < shortestInUTF8:
		d.take(2 * length)
	case length <= longestInUTF8:
		d.take(int(d.short()))
	default:
		d.bytes()
	}
}

// The byte before a property's value, or a stream's.
const (
	nullValue byte = iota
	_
	booleanValue
	byteValue
	bytesValue
	shortValue
	intValue
	longValue
	floatValue
	doubleValue
	stringValue
	charValue
)

func (d *decoder) value(kind byte) any {
	switch kind {
	case nullValue:
		return nil
	case booleanValue:
		return d.flag()
	case byteValue:
		return int8(d.byte())
	case bytesValue:
		return d.bytes()
	case shortValue:
		return int16(d.short())
	case intValue:
		return d.int()
	case longValue:
		return d.long()
	case floatValue:
		return math.Float32frombits(uint32(d.int()))
	case doubleValue:
		return math.Float64frombits(uint64(d.long()))
	case stringValue:
		return d.simpleString()
	case charValue:
		return amqp.Char(d.short())
	default:
		d.failed = true
		return nil
	}
}

// IsText reports whether a body is that of a text message.
func IsText(body []byte) bool {
	d := decoder{rest: body}
	if d.flag() {
		d.bytes()
	}
	return !d.failed
}

// IsStreamWithoutBytes reports whether a body is that of a stream message, and holds no byte array.
func IsStreamWithoutBytes(body []byte) bool {
	d := decoder{rest: body}
	for len(d.rest) > 0 && !d.failed {
		switch kind := d.byte(); kind {
		case bytesValue, nullValue:
			return false
		case stringValue:
			d.skipText()
		default:
			d.value(kind)
		}
	}
	return !d.failed
}
