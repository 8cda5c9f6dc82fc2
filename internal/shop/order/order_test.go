package order

import (
	"strings"
	"testing"

	"acklab/internal/messaging"
)

func TestRepairKeepsEveryOtherByte(t *testing.T) {
	const ids = `"businessId":"b","order":"order-1"`
	for body, want := range map[string]string{
		`{` + ids + `,"priorityClass":"invalid"}`: `{` + ids + `,"priorityClass":"standard"}`,
		`{ "n":1e999, ` + ids + ` }` +
			"\n": `{ "n":1e999, ` + ids + ` ,"priorityClass":"standard"}` + "\n",
		`{"priorityClass":{"a":[1]},` + ids + `,"priorityClass": null }`: `{"priorityClass":"standard",` + ids +
			`,"priorityClass": "standard" }`,
		`{"in":{"priorityClass":"x"},"priorit\u0079Class":1,` + ids +
			`}`: `{"in":{"priorityClass":"x"},"priorit\u0079Class":"standard",` + ids + `}`,
	} {
		repaired, err := Repaired(messaging.Content{Body: []byte(body)})
		if err != nil || string(repaired.Body) != want || !Valid(repaired) {
			t.Errorf("%s became %s, %v", body, repaired.Body, err)
		}
	}
}

func TestWhatIsNotAnOrderCannotBeRepaired(t *testing.T) {
	for _, body := range []string{"", "null", "[]", "{}", `{"businessId":"b"}`, `{"businessId":"b","order":"o"} x`} {
		if _, err := Repaired(messaging.Content{Body: []byte(body)}); err == nil {
			t.Errorf("%q was repaired", body)
		}
	}
}

func TestValidNeedsBodyAndHeader(t *testing.T) {
	express := New("b", 1, Express)
	if !Valid(express) || Valid(express.WithHeader(PriorityClass, Invalid)) ||
		Valid(New("b", 1, Invalid).WithHeader(PriorityClass, Standard)) {
		t.Error("an order is valid only when both its body and its header are")
	}
}

func TestQueueNamesRoundTrip(t *testing.T) {
	namespace, err := NewNamespace("Ann", "Pilot-Ack")
	lane, target, ok := ParseQueue(Lane{namespace, Retry}.Queue(DLQ))
	if err != nil || !ok || target != DLQ || lane.Namespace.Prefix() != "ann" || lane.Namespace.Name() != "pilot-ack" {
		t.Errorf("got %v %v %v %v", lane, target, ok, err)
	}
	for _, queue := range []string{
		"lab.replies.0", "lab." + strings.Repeat("n", 65) + ".s05.orders", "lab.*.s05.orders", "lab.A.s05.orders",
		"lab.~a.s05.orders", "x.a.s05.orders", "lab.a.s07.orders",
	} {
		if _, _, ok := ParseQueue(queue); ok {
			t.Errorf("%s is not a lab queue", queue)
		}
	}
}
