package wire

import (
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/messaging"
)

func TestASendersHeadersSurviveAResend(t *testing.T) {
	m := ReadMessage(frame.New(frame.MESSAGE, "lab-group", "7", "lab-from", "q"), "1")
	if sent := SendFrame(messaging.Outgoing{Message: m}).Header; sent.Get("lab-group") != "7" ||
		sent.Get("lab-from") != "" {
		t.Fatal(sent)
	}
}
