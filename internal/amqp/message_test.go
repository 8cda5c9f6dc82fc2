package amqp

import (
	"errors"
	"testing"

	"pgregory.net/rapid"
)

func TestAMessageSurvivesItsEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := anyValue(1)
		m := Message{
			Durable: rapid.Bool().Draw(t, "durable"), Priority: rapid.Uint8().Draw(t, "priority"),
			Annotations: anyMap(values).Draw(t, "annotations"), Properties: anyMap(values).Draw(t, "properties"),
			Footer: anyMap(values).Draw(t, "footer"),
		}
		copy(m.Standard[:], rapid.SliceOf(anyValue(0)).Draw(t, "standard"))
		code := rapid.SampledFrom([]uint64{Data, Sequence, Value}).Draw(t, "code")
		for _, value := range rapid.SliceOfN(values, 0, 3).Draw(t, "body") {
			m.Body = append(m.Body, Section{code, value})
		}
		got, err := DecodeMessage(m.Encode())
		wantSame(t, m, got, err)
	})
}

func TestAMessageAsAnotherClientWritesIt(t *testing.T) {
	payload := fromHex("005370 c007 05 41 40 40 40 5202" + // a header with no priority
		"005371 c105 02 a30161 41" + // delivery annotations
		"005373 c006 02 a10169 a000" + // the first two of the standard fields
		"00800000000000000074 c106 02 a1016e 5407") // properties, by the long form of their descriptor
	payload = Append(payload, Described{Symbol("amqp:amqp-value:*"), "text"})
	want := Message{
		Durable: true, Priority: 4, DeliveryCount: 2, Standard: [standardFields]any{MessageID: "i", UserID: []byte{}},
		Properties: Map{{"n", int32(7)}}, Body: []Section{{Value, "text"}},
	}
	got, err := DecodeMessage(payload)
	wantSame(t, want, got, err)
}

func TestAMalformedMessageGivesWhatCameBefore(t *testing.T) {
	const durableHeader = "005370 c002 01 41"
	for name, section := range map[string]string{
		"cut short": "005377 a105 61", "no section": "a10161", "an unknown section": "005379 40",
		"properties that are no map": "005374 a10161", "standard fields that are no list": "005373 a10161",
	} {
		if got, err := DecodeMessage(fromHex(durableHeader + section)); !errors.Is(err, ErrMalformed) || !got.Durable {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
	if _, err := DecodeMessage(fromHex("005374 40")); err != nil {
		t.Errorf("null properties: %v", err)
	}
}
