//go:build full

package e2e

import (
	"strings"
	"testing"
)

func TestEvidenceSaysWhichEngineHasAnOrder(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	must(t, l.box.StartBroker(l.ctx()))
	l.ok("s05 produce --count 2")
	l.ok("s05 consume")
	l.ok("broker stop")
	l.start("broker start --engine artemis").await("BROKER_READY")
	seen := l.ok("evidence", "ORDER state=done", "ORDER state=unknown", "EVIDENCE done=1 unknown=1")
	if !strings.Contains(seen.values("ORDER", "why")[1], "on the builtin engine") {
		t.Error(seen)
	}
}
