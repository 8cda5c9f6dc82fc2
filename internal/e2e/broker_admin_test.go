package e2e

import (
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"
)

func TestAnAdminRequestWithAnUnknownKeyChangesNothing(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	must(t, l.box.StartBroker(l.ctx()))
	conn := l.dialRaw()
	must(t, conn.Do(conn.NewInbox().Subscribe("lab.admin")))
	request := frame.New(frame.SEND, frame.Destination, "lab.admin")
	request.Body = []byte(`{"op":"set-overrides","namespace":"mine","overrides":{"maxAttempts":9}}`)
	if err := conn.Do(request); err == nil || !strings.Contains(err.Error(), `"namespace"`) {
		t.Error(err)
	}
	l.ok("policy show --all", "POLICY maxAttempts=3")
}
