package artemis

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
	"acklab/internal/remote"
)

// CheckSize passes everything: Artemis's limit depends on its journal, and shows only in a refusal.
func (a *dialect) CheckSize(messaging.Outgoing) error { return nil }

// suspectHeaderBytes is far beyond any usual headers. With its default journal, Artemis takes about 250,000.
const suspectHeaderBytes = 32 << 10

// blameSize makes TooLarge of the refusal of a send with huge headers, for which Artemis gives no cause.
// The refusal ended the connection, so it opens another; the deliveries are held elsewhere.
func (a *dialect) blameSize(out messaging.Outgoing, err error) error {
	size := 0
	for key, value := range out.Headers {
		size += len(key) + len(value)
	}
	refusal, _ := errors.AsType[remote.Refusal](err)
	if size < suspectHeaderBytes || !strings.Contains(string(refusal), "AMQ339011") {
		return err
	}
	conn, dialErr := wire.Dial(context.Background(), a.endpoint)
	if dialErr != nil {
		return err
	}
	a.control, a.replies = conn, nil
	return messaging.TooLarge(fmt.Sprintf("the broker refused it, probably for its %d bytes of headers", size))
}
