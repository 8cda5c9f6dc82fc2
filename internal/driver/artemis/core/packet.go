package core

import (
	"encoding/binary"
	"unicode/utf16"
)

var big = binary.BigEndian

// packet is one that is being written.
type packet []byte

func newPacket(kind byte, channel int64) packet { return packet{kind}.long(channel) }

func (p packet) framed() []byte { return append(packet{}.int(len(p)), p...) }

func (p packet) int(n int) packet { return big.AppendUint32(p, uint32(n)) }

func (p packet) long(n int64) packet { return big.AppendUint64(p, uint64(n)) }

func (p packet) flags(values ...bool) packet {
	for _, isSet := range values {
		if p = append(p, 0); isSet {
			p[len(p)-1] = 1
		}
	}
	return p
}

func (p packet) simpleString(text string) packet {
	units := utf16.Encode([]rune(text))
	p = p.int(2 * len(units))
	for _, unit := range units {
		p = binary.LittleEndian.AppendUint16(p, unit)
	}
	return p
}

// A text has one of three encodings, by its length in UTF-16.
const (
	shortestInUTF8 = 9
	longestInUTF8  = 0xffe
)

func (p packet) text(text string) packet {
	units := utf16.Encode([]rune(text))
	switch p = p.int(len(units)); {
	case len(units) < shortestInUTF8:
		for _, unit := range units {
			p = big.AppendUint16(p, unit)
		}
		return p
	case len(units) <= longestInUTF8:
		encoded := javaUTF8(units)
		return append(big.AppendUint16(p, uint16(len(encoded))), encoded...)
	default:
		return p.simpleString(text)
	}
}

// optionalText writes null for "".
func (p packet) optionalText(text string) packet {
	if p = p.flags(text != ""); text == "" {
		return p
	}
	return p.text(text)
}

// javaUTF8 encodes each half of a surrogate pair by itself.
func javaUTF8(units []uint16) (encoded []byte) {
	for _, unit := range units {
		if utf16.IsSurrogate(rune(unit)) {
			encoded = append(encoded, 0xe0|byte(unit>>12), 0x80|byte(unit>>6)&0x3f, 0x80|byte(unit)&0x3f)
		} else {
			encoded = append(encoded, string(rune(unit))...)
		}
	}
	return encoded
}
