//go:build full

package e2e

import "testing"

// Debian's python3-stomp belongs to Debian's interpreter, whatever python3 is on PATH.
func TestPythonStompSendsReceivesNacksAndUsesTransactions(t *testing.T) {
	eachSTOMPVersion(t, func(l lab, version, brokerURL, queue string) {
		mustShell(l.T, "testdata", []string{"LAB_BROKER=" + brokerURL}, "/usr/bin/python3", "stomp_client.py", version, queue)
	})
}
