package brokers_test

import (
	"os"
	"testing"

	"acklab/internal/e2e"
)

// Never regenerate this home: it stands for what users have stored. A new format adds another beside it.
func TestAHomeInTheFirstFormatsOpensWhole(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	e2e.Must(t, os.CopyFS(string(l.Box.Home), os.DirFS("testdata/home-1")))
	l.OK("broker start --detach")
	l.OK("broker log", "BROKER_READY", "DEAD_LETTER businessId=old-2", "BROKER_STOPPED", "BROKER_READY")
	l.OK("policy show", "POLICY maxAttempts=2 delayMs=0")
	l.OK("s09 ledger", "ENTRY businessId=old-1", "ENTRY businessId=old-3", "SUMMARY effects=2")
	l.OK("evidence", "ORDER state=done", "ORDER state=dead deliveries=2", "ORDER state=pending work=1", "EVIDENCE sent=3")
	l.OK("s09 consume", "RECEIVE businessId=old-3 attempt=2", "WORK effect=duplicate", "COMMIT")
	l.OK("s09 replay", "RECEIVE businessId=old-2", "REPLAY priorityClass=standard", "COMMIT")
}
