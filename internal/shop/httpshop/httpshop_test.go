package httpshop

import (
	"net/http"
	"strings"
	"testing"

	"acklab/internal/event"
)

func TestWhatCountsAsAnEffect(t *testing.T) {
	shop, err := Open(Config{Emit: func(event.Event) {}, Find: func(path string, body []byte) (found []Order) {
		for _, id := range []string{"a-100", "b-100", "declined"} {
			if strings.Contains(path+string(body), id) {
				found = append(found, Order{Subject: event.Subject{BusinessID: id}, Declined: id == "declined"})
			}
		}
		return found
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer shop.Close()
	for _, step := range []struct {
		request, body, key string
		status, a, b       int // the answer, and each order's effects after it
	}{
		{"GET /work/a-100", "", "", 200, 0, 0},
		{"POST /work", "nothing", "", 400, 0, 0},
		{"POST /work", "declined", "k", 402, 0, 0},
		{"POST /work", "a-100", "k", 200, 1, 0}, // The declined call did not spend the key.
		{"POST /work", "a-100", "k", 200, 1, 0},
		{"POST /work", "b-100", "k", 200, 1, 0}, // Keys are global.
		{"PUT /v1/a-100/reserve", "", "k", 200, 1, 0},
		{"PATCH /step1", "a-100", "", 200, 1, 0},
		{"PATCH /step2", "a-100", "", 200, 1, 0},
		{"POST /pay/0c1f8e", "a-100 b-100", "", 200, 1, 1},
		{"POST /pay/77", "b-100", "", 200, 1, 2}, // Another identifier is not another endpoint.
		{"POST /work", "a-100" + strings.Repeat(" ", maxBody), "", 413, 1, 2},
	} {
		method, path, _ := strings.Cut(step.request, " ")
		request, _ := http.NewRequest(method, shop.URL+path, strings.NewReader(step.body))
		request.Header.Set("Idempotency-Key", step.key)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if a, b := shop.Visits("a-100").Effects, shop.Visits("b-100").Effects; response.StatusCode != step.status ||
			a != step.a || b != step.b {
			t.Errorf("%s %.20s: %d, with %d and %d effects", step.request, step.body, response.StatusCode, a, b)
		}
	}
}
