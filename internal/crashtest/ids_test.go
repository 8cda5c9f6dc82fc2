package crashtest

import (
	"strings"
	"testing"
)

func TestAnIDIsFoundOnlyAsItself(t *testing.T) {
	const id = "0b0e4a52-6f0d-4c57-9d1e-3a7c11f2b6aa"
	for _, c := range []struct {
		form     IDForm
		id, text string
		want     bool
	}{
		{IntIDs, "123456789", "123456789", true},
		{IntIDs, "123456789", `7|{"id":123456789}`, true},
		{IntIDs, "123456789", "order.123456789", true},
		{IntIDs, "123456789", "1798123456789", false},
		{IntIDs, "123456789", "1234567890", false},
		{IntIDs, "123456789", "12:00:01.123456789", false},
		{IntIDs, "123456789", "9123456789 123456789", true},
		{UUIDs, id, "paid " + strings.ToUpper(id), true},
		{UUIDs, id, "0x" + strings.ReplaceAll(id, "-", ""), true},
		{UUIDs, id, id[:35], false},
	} {
		if got := c.form.holds([]byte(c.text), c.id); got != c.want {
			t.Errorf("%s in %q: %v", c.id, c.text, got)
		}
	}
}

func TestNoIDHoldsAnother(t *testing.T) {
	for _, form := range []IDForm{TextIDs, UUIDs, IntIDs} {
		p := NewPlanner(1)
		p.useForm(form, 1, false)
		orders := p.Plan(Times(100, Valid)...).Orders
		for _, o := range orders {
			for _, other := range orders {
				if form.holds([]byte(o.ID), other.ID) != (o == other) {
					t.Fatalf("%s: %s and %s", form, o.ID, other.ID)
				}
			}
		}
	}
}

func TestARequestCarriesAnIDInBinaryToo(t *testing.T) {
	if !IntIDs.carries([]byte("B\x00\x04\x07\x5b\xcd\x15"), "123456789") ||
		IntIDs.carries([]byte("B\x00\x04\x07\x5b\xcd\x16"), "123456789") {
		t.Error("four bytes in network order")
	}
}
