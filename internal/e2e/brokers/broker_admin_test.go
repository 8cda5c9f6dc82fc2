package brokers_test

import (
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
)

func TestAnAdminRequestWithAnUnknownKeyChangesNothing(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	e2e.Must(t, l.Box.StartBroker(l.Ctx()))
	conn := l.DialRaw()
	e2e.Must(t, conn.Do(conn.NewInbox().Subscribe("lab.admin")))
	request := frame.New(frame.SEND, frame.Destination, "lab.admin")
	request.Body = []byte(`{"op":"set-overrides","namespace":"mine","overrides":{"maxAttempts":9}}`)
	if err := conn.Do(request); err == nil || !strings.Contains(err.Error(), `"namespace"`) {
		t.Error(err)
	}
	l.OK("policy show --all", "POLICY maxAttempts=3")
}
