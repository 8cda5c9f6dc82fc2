package dialect

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/server"
	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

// CheckSize measures the frame that Stage would write. The broker would hang up on one past its limits.
func (b *builtin) CheckSize(out messaging.Outgoing) error {
	limits := server.DefaultLimits().Frame
	if len(out.Body) > limits.Body {
		return messaging.TooLarge(fmt.Sprintf("its body would be over the broker's limit of %d bytes", limits.Body))
	}
	const longestReceipt = "9999999999"
	head := sendFrame(out, frame.Transaction, transactionID, frame.Receipt, longestReceipt)
	head.Body = nil
	// A header that cannot be encoded is the send's to report.
	if encoded, _ := new(stomp.Encoder).Encode(head); len(encoded) > limits.Header {
		return messaging.TooLarge(fmt.Sprintf("its headers would be over the broker's limit of %d bytes", limits.Header))
	}
	return nil
}

// CheckSize passes everything: Artemis's limit depends on its journal, and shows only in a refusal.
func (a *artemis) CheckSize(messaging.Outgoing) error { return nil }

// suspectHeaderBytes is far beyond any usual headers. With its default journal, Artemis takes about 250,000.
const suspectHeaderBytes = 32 << 10

// blameSize makes TooLarge of the refusal of a send with huge headers, for which Artemis gives no cause.
// The refusal ended the connection, so it opens another; the deliveries are held elsewhere.
func (a *artemis) blameSize(out messaging.Outgoing, err error) error {
	size := 0
	for key, value := range out.Headers {
		size += len(key) + len(value)
	}
	refusal, _ := errors.AsType[stomp.Refusal](err)
	if size < suspectHeaderBytes || !strings.Contains(string(refusal), "AMQ339011") {
		return err
	}
	conn, dialErr := messaging.Dial(context.Background(), a.endpoint)
	if dialErr != nil {
		return err
	}
	a.control, a.replies = conn, nil
	return messaging.TooLarge(fmt.Sprintf("the broker refused it, probably for its %d bytes of headers", size))
}
