package jvm

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"unicode/utf16"
)

// Object is an instance that Java serialised.
type Object struct {
	Class  string
	Fields map[string]any // its superclasses' too
	Extra  []any          // the objects that a writeObject method added, such as a map's keys and values
}

// Field returns nil for a nil object too. A boxed primitive comes unboxed.
func (o *Object) Field(name string) any {
	if o == nil {
		return nil
	}
	return o.Fields[name]
}

var errSerial = errors.New("it is not a stream that Java's serialisation wrote")

// Deserialize reads the first object of a stream as plain data: nil, a primitive, a string, []byte, []any or *Object.
func Deserialize(stream []byte) (any, error) {
	d := &deserializer{rest: stream}
	if d.number(4) != 0xaced0005 {
		return nil, errSerial
	}
	value := d.content()
	return value, d.err
}

// deepest bounds nesting and inheritance, which cost stack and time.
const deepest = 200

type deserializer struct {
	rest    []byte
	handles []any
	depth   int
	err     error // after which every read gives zero
}

type class struct {
	name        string
	writesExtra bool
	fields      []field
	super       *class
	ancestors   int
}

type field struct {
	kind byte
	name string
}

// The tags of Java's Object Serialization Specification, chapter 6.
const (
	tagNull       = 0x70
	tagReference  = 0x71
	tagClass      = 0x72
	tagObject     = 0x73
	tagString     = 0x74
	tagArray      = 0x75
	tagBlock      = 0x77
	tagEndBlock   = 0x78
	tagLongBlock  = 0x7a
	tagLongString = 0x7c
	firstHandle   = 0x7e0000
)

func (d *deserializer) take(size uint64) []byte {
	if size > uint64(len(d.rest)) {
		d.err, d.rest = errSerial, nil
		return nil
	}
	taken := d.rest[:size]
	d.rest = d.rest[size:]
	return taken
}

func (d *deserializer) number(size uint64) uint64 {
	var padded [8]byte
	copy(padded[8-size:], d.take(size))
	return binary.BigEndian.Uint64(padded[:])
}

// text reads modified UTF-8, in which each UTF-16 unit stands alone.
func (d *deserializer) text(lengthSize uint64) string {
	encoded := d.take(d.number(lengthSize))
	if text := string(encoded); !strings.Contains(text, "\xc0") && !strings.Contains(text, "\xed") {
		return text
	}
	var units []uint16
	for _, b := range encoded {
		switch {
		case b >= 0xe0:
			units = append(units, uint16(b&0x0f))
		case b >= 0xc0:
			units = append(units, uint16(b&0x1f))
		case b >= 0x80 && len(units) > 0:
			units[len(units)-1] = units[len(units)-1]<<6 | uint16(b&0x3f)
		default:
			units = append(units, uint16(b))
		}
	}
	return string(utf16.Decode(units))
}

func (d *deserializer) remember(value any) int {
	d.handles = append(d.handles, value)
	return len(d.handles) - 1
}

func (d *deserializer) content() any {
	d.depth++
	defer func() { d.depth-- }()
	switch tag := d.number(1); {
	case d.depth > deepest:
	case tag == tagNull:
		return nil
	case tag == tagReference:
		if handle := d.number(4) - firstHandle; handle < uint64(len(d.handles)) {
			return d.handles[handle]
		}
	case tag == tagString:
		return d.handles[d.remember(d.text(2))]
	case tag == tagLongString:
		return d.handles[d.remember(d.text(8))]
	case tag == tagClass:
		return d.class()
	case tag == tagObject || tag == tagArray:
		if described, ok := d.content().(*class); ok {
			return d.instance(described, tag == tagArray)
		}
	}
	d.err, d.rest = errSerial, nil
	return nil
}

func (d *deserializer) class() *class {
	c := &class{name: d.text(2)}
	d.take(8) // its serialVersionUID
	handle := d.remember(nil)
	c.writesExtra = d.number(1)&1 != 0
	for count := d.number(2); count > 0 && d.err == nil; count-- {
		f := field{byte(d.number(1)), d.text(2)}
		if f.kind == 'L' || f.kind == '[' {
			d.content() // its class's name
		}
		c.fields = append(c.fields, f)
	}
	d.extra()
	if c.super, _ = d.content().(*class); c.super != nil {
		c.ancestors = c.super.ancestors + 1
	}
	if c.ancestors > deepest {
		d.err, d.rest = errSerial, nil
	}
	d.handles[handle] = c
	return c
}

func (d *deserializer) instance(c *class, isArray bool) any {
	handle := d.remember(nil)
	if isArray {
		d.handles[handle] = d.array(c)
		return d.handles[handle]
	}
	o := &Object{Class: c.name, Fields: map[string]any{}}
	d.handles[handle] = o
	d.fill(o, c)
	if boxed, isBox := o.Fields["value"]; isBox && strings.HasPrefix(c.name, "java.lang.") {
		d.handles[handle] = boxed
	}
	return d.handles[handle]
}

func (d *deserializer) array(c *class) any {
	length := d.number(4)
	if c.name == "[B" {
		return d.take(length)
	}
	var items []any
	for ; length > 0 && d.err == nil && len(c.name) > 1; length-- {
		items = append(items, d.value(c.name[1]))
	}
	return items
}

func (d *deserializer) fill(o *Object, c *class) {
	if c.super != nil {
		d.fill(o, c.super)
	}
	for _, f := range c.fields {
		o.Fields[f.name] = d.value(f.kind)
	}
	if c.writesExtra {
		o.Extra = append(o.Extra, d.extra()...)
	}
}

// extra passes over blocks of primitives.
func (d *deserializer) extra() (objects []any) {
	for len(d.rest) > 0 && d.rest[0] != tagEndBlock {
		switch d.rest[0] {
		case tagBlock:
			d.take(1)
			d.take(d.number(1))
		case tagLongBlock:
			d.take(1)
			d.take(d.number(4))
		default:
			objects = append(objects, d.content())
		}
	}
	d.take(1)
	return objects
}

func (d *deserializer) value(kind byte) any {
	switch kind {
	case 'Z':
		return d.number(1) != 0
	case 'B':
		return int8(d.number(1))
	case 'S', 'C':
		return int16(d.number(2))
	case 'I':
		return int32(d.number(4))
	case 'J':
		return int64(d.number(8))
	case 'F':
		return math.Float32frombits(uint32(d.number(4)))
	case 'D':
		return math.Float64frombits(d.number(8))
	default:
		return d.content()
	}
}
