package scenario

import (
	"iter"
	"slices"
	"testing"

	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// headersOf gives a line for each message, with the values of those headers.
func headersOf(messages iter.Seq[messaging.Message], names ...string) (lines [][]string) {
	for m := range messages {
		var values []string
		for _, name := range names {
			values = append(values, m.Headers[name])
		}
		lines = append(lines, values)
	}
	return lines
}

func TestTheOrdersThatProduceMakes(t *testing.T) {
	body := []byte(`{"businessId": "mine", "order": "gift", "priorityClass": "express"}`)
	for name, c := range map[string]struct {
		options ProduceOptions
		want    [][]string
	}{
		"one keeps its ID": {ProduceOptions{Count: 1, ID: "p"}, [][]string{{"p", "order-1", order.Standard}}},
		"several are numbered, and one is spoilt": {
			ProduceOptions{Count: 2, ID: "p", Invalid: 2},
			[][]string{{"p-1", "order-1", order.Standard}, {"p-2", "order-2", order.Invalid}},
		},
		"a duplicate": {
			ProduceOptions{Count: 1, ID: "p", Duplicate: true},
			[][]string{{"p", "order-1", order.Standard}, {"p", "order-1", order.Standard}},
		},
		"headers follow the body": {ProduceOptions{Count: 1, Body: body}, [][]string{{"mine", "gift", order.Express}}},
		"flags outrank the body": {
			ProduceOptions{Count: 1, ID: "p", Invalid: 1, Body: body}, [][]string{{"p", "gift", order.Invalid}},
		},
		"a given header outranks both": {
			ProduceOptions{Count: 1, ID: "p", Body: body, Headers: map[string]string{order.BusinessID: "h"}},
			[][]string{{"h", "gift", order.Express}},
		},
	} {
		got := headersOf(c.options.messages, order.BusinessID, order.Name, order.PriorityClass)
		if !slices.EqualFunc(got, c.want, slices.Equal) || c.options.Sends() != len(c.want) {
			t.Errorf("%s: got %q in %d send(s), want %q", name, got, c.options.Sends(), c.want)
		}
	}
}

func TestOnlyAJSONBodyIsCalledJSON(t *testing.T) {
	for body, want := range map[string]string{`{"a": 1}`: "application/json", "<html>": ""} {
		options := ProduceOptions{Count: 1, Body: []byte(body)}
		if got := headersOf(options.messages, "content-type")[0][0]; got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

func TestTheEventsThatOrderingProduces(t *testing.T) {
	for name, c := range map[string]struct {
		options EventOptions
		want    [][]string
	}{
		"with no group": {EventOptions{Count: 1, ID: "p"}, [][]string{
			{"p.created", order.Standard, ""}, {"p.paid", order.Standard, ""}, {"p.shipped", order.Standard, ""},
		}},
		"a group for each order, and only the first spoilt": {
			EventOptions{Count: 2, ID: "p", Group: true, Invalid: order.Paid}, [][]string{
				{"p-1.created", order.Standard, "p-1"}, {"p-1.paid", order.Invalid, "p-1"}, {"p-1.shipped", order.Standard, "p-1"},
				{"p-2.created", order.Standard, "p-2"}, {"p-2.paid", order.Standard, "p-2"}, {"p-2.shipped", order.Standard, "p-2"},
			},
		},
	} {
		got := headersOf(c.options.messages, order.BusinessID, order.PriorityClass, "JMSXGroupID")
		if !slices.EqualFunc(got, c.want, slices.Equal) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
