package crashtest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

// IDForm is what a business ID looks like.
type IDForm string

// The forms.
const (
	TextIDs IDForm = "text"
	UUIDs   IDForm = "uuid"
	IntIDs  IDForm = "int"
)

// useForm makes the IDs new on every run, whatever the seed, if the worker's memory outlives the check.
func (p *Planner) useForm(form IDForm, seed int, fresh bool) {
	p.form, p.draw = form, newRand(seed)
	if fresh {
		p.draw = rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
		p.tail = randomWord(p.draw) + randomWord(p.draw)[:2]
	}
	if form == IntIDs { // Nine digits fit any int column, and are fewer than a time has.
		p.Stem = strconv.Itoa(100_000 + p.draw.IntN(900_000))
	}
}

func (p *Planner) id(n int) string {
	middle := fmt.Sprintf("%d%d%d", p.digits[n/100], p.digits[n/10%10], p.digits[n%10])
	switch p.form {
	case IntIDs:
		return p.Stem + middle
	case UUIDs:
		drawn := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, p.draw.Uint64()), p.draw.Uint64())
		return uuid.Must(uuid.NewRandomFromReader(bytes.NewReader(drawn))).String()
	default:
		return p.Stem + "-" + middle + "-" + p.tail
	}
}

// holds reports whether a text has the order's ID: a number only as a whole one, and a UUID however it is spelt.
func (f IDForm) holds(text []byte, id string) bool {
	switch f {
	case IntIDs:
		return holdsNumber(text, id)
	case UUIDs:
		for _, spelling := range []string{id, strings.ReplaceAll(id, "-", "")} {
			if bytes.Contains(text, []byte(spelling)) || bytes.Contains(text, []byte(strings.ToUpper(spelling))) {
				return true
			}
		}
		return false
	default:
		return bytes.Contains(text, []byte(id))
	}
}

func holdsNumber(text []byte, number string) bool {
	isDigit := func(at int) bool { return at >= 0 && at < len(text) && text[at] >= '0' && text[at] <= '9' }
	for from := 0; ; from++ {
		found := bytes.Index(text[from:], []byte(number))
		if found < 0 {
			return false
		}
		from += found
		isFraction := isDigit(from-2) && text[from-1] == '.'
		if !isDigit(from-1) && !isDigit(from+len(number)) && !isFraction {
			return true
		}
	}
}

// carries is holds for a database's protocol, which may also have the ID in binary.
func (f IDForm) carries(request []byte, id string) bool {
	var packed [][]byte
	if parsed, err := uuid.Parse(id); err == nil {
		packed = append(packed, parsed[:])
	} else if number, err := strconv.ParseUint(id, 10, 32); err == nil {
		packed = append(packed, binary.BigEndian.AppendUint32(nil, uint32(number)),
			binary.LittleEndian.AppendUint32(nil, uint32(number)))
	}
	for _, spelling := range packed {
		if bytes.Contains(request, spelling) {
			return true
		}
	}
	return f.holds(request, id)
}
