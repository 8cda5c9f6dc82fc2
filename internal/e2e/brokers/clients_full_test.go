//go:build full

package brokers_test

import (
	"strings"
	"testing"

	gostomp "github.com/go-stomp/stomp/v3"

	"acklab/internal/e2e"
)

// Debian's python3-stomp belongs to Debian's interpreter, whatever python3 is on PATH.
func TestPythonStompSendsReceivesNacksAndUsesTransactions(t *testing.T) {
	eachSTOMPVersion(t, func(l e2e.Lab, version, brokerURL, queue string) {
		e2e.MustShell(l.T, "testdata", []string{"LAB_BROKER=" + brokerURL}, "/usr/bin/python3", "stomp_client.py",
			version, queue)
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
			l := e2e.OnShared(t, "builtin")
			brokerURL, queue := l.OK("broker url").Lines[0], "/queue/"+l.Prefix
			out := e2e.MustShell(t, "testdata/clients", []string{"LAB_BROKER=" + brokerURL}, "timeout", "60", command[0],
				command[1], queue)
			if !strings.Contains(out, "first\nsecond\n") {
				t.Fatalf("it received %q", out)
			}
			c := dialGoClient(t, "1.2", brokerURL)
			in := c.subscribe(queue, gostomp.AckClientIndividual)
			e2e.Must(t, c.Ack(c.expect(in, "second", 2)))
			c.expectAcknowledged(l, queue)
		})
	}
}
