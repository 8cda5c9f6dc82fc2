//go:build full

package course_test

import (
	"strings"
	"testing"

	"acklab/internal/e2e"
)

func TestEvidenceSaysWhichEngineHasAnOrder(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	e2e.Must(t, l.Box.StartBroker(l.Ctx()))
	l.OK("s05 produce --count 2")
	l.OK("s05 consume")
	l.OK("broker stop")
	l.Start("broker start --engine artemis").Await("BROKER_READY")
	seen := l.OK("evidence", "ORDER state=done", "ORDER state=unknown", "EVIDENCE done=1 unknown=1")
	if !strings.Contains(seen.Values("ORDER", "why")[1], "on the builtin engine") {
		t.Error(seen)
	}
}
