//go:build full

package e2e

import (
	"strings"
	"testing"

	gostomp "github.com/go-stomp/stomp/v3"
)

// Debian's python3-stomp belongs to Debian's interpreter, whatever python3 is on PATH.
func TestPythonStompSendsReceivesNacksAndUsesTransactions(t *testing.T) {
	eachSTOMPVersion(t, func(l lab, version, brokerURL, queue string) {
		mustShell(l.T, "testdata", []string{"LAB_BROKER=" + brokerURL}, "/usr/bin/python3", "stomp_client.py", version, queue)
	})
}

// Each script sends two messages, receives both, and acknowledges only the first.
func TestOtherClientsWorkWithTheirDefaultSettings(t *testing.T) {
	t.Parallel()
	for name, command := range map[string][]string{
		"stomp.py": {"/usr/bin/python3", "defaults.py"},
		"ruby":     {"/usr/bin/ruby", "defaults.rb"},
		"stompit":  {"node", "defaults.js"}, // `make test-full` installs its package.
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := onShared(t, "builtin")
			brokerURL, queue := l.ok("broker url").Lines[0], "/queue/"+l.prefix
			out := mustShell(t, "testdata/clients", []string{"LAB_BROKER=" + brokerURL}, "timeout", "60", command[0], command[1], queue)
			if !strings.Contains(out, "first\nsecond\n") {
				t.Fatalf("it received %q", out)
			}
			c := dialGoClient(t, "1.2", brokerURL)
			in := c.subscribe(queue, gostomp.AckClientIndividual)
			must(t, c.Ack(c.expect(in, "second", 2)))
			c.expectAcknowledged(l, queue)
		})
	}
}
