package dialect

import (
	"fmt"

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

// CheckSize passes everything: Artemis's limits are in its configuration, which it does not publish.
func (a *artemis) CheckSize(messaging.Outgoing) error { return nil }
