package e2e

import (
	"os"
	"testing"
)

// Never regenerate this home: it stands for what users have stored. A new format adds another beside it.
func TestAHomeInTheFirstFormatsOpensWhole(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	must(t, os.CopyFS(string(l.box.Home), os.DirFS("testdata/home-1")))
	l.ok("broker start --detach")
	l.ok("broker log", "BROKER_READY", "DEAD_LETTER businessId=old-2", "BROKER_STOPPED", "BROKER_READY")
	l.ok("policy show", "POLICY maxAttempts=2 delayMs=0")
	l.ok("s09 ledger", "ENTRY businessId=old-1", "ENTRY businessId=old-3", "SUMMARY effects=2")
	l.ok("evidence", "ORDER state=done", "ORDER state=dead deliveries=2", "ORDER state=pending work=1", "EVIDENCE sent=3")
	l.ok("s09 consume", "RECEIVE businessId=old-3 attempt=2", "WORK effect=duplicate", "COMMIT")
	l.ok("s09 replay", "RECEIVE businessId=old-2", "REPLAY priorityClass=standard", "COMMIT")
}
