package guide

import (
	"context"
	"encoding/hex"
	"fmt"
	"net/http"
	"unicode/utf8"

	"acklab/internal/messaging"
	"acklab/internal/messaging/queuetool"
	"acklab/internal/shop/order"
)

// How many bytes of a body the panel shows.
const (
	longestBody   = 8 << 10
	longestBinary = 256
)

// shownBody is one letter's body, as text.
type shownBody struct{ Trouble, Note, Text string }

func (s *server) letterBody(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get(askedHeader) == "" {
		http.Error(w, "A body is read only when the live view's button asks for it.", http.StatusForbidden)
		return
	}
	shown := shownBody{Trouble: "That letter has left the DLQ, or another client holds it."}
	err := s.onDeadLetters(r, func(ctx context.Context, tool queuetool.Tool, namespace order.Namespace, queues map[string]messaging.Counts) error {
		queue := order.Lane{Namespace: namespace, Scenario: r.FormValue("scenario")}.Queue(order.DLQ)
		if _, exists := queues[queue]; !exists {
			return nil
		}
		_, err := tool.Each(ctx, queue, queuetool.BrowseOptions{Body: true}, func(m messaging.Stored) {
			if handleOf(m.BrokerID) == r.FormValue("letter") {
				shown = bodyOf(m.Body)
			}
		})
		return err
	})
	if err != nil {
		shown = shownBody{Trouble: explain(err)}
	}
	s.render(w, "body", shown)
}

func bodyOf(body []byte) shownBody {
	if utf8.Valid(body) {
		return shownBody{Note: fmt.Sprintf("%d bytes of text", len(body)), Text: clipped(string(body), longestBody)}
	}
	first := body[:min(len(body), longestBinary)]
	return shownBody{Note: fmt.Sprintf("%d bytes that are not UTF-8 text; the first %d in hexadecimal", len(body), len(first)), Text: hex.Dump(first)}
}
