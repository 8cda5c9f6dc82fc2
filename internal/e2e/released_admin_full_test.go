//go:build full

package e2e

import (
	"encoding/json"
	"testing"

	gostomp "github.com/go-stomp/stomp/v3"
)

// The requests are spelt out, and go to both binaries, so that they cannot drift with the protocol's types.
func TestReleasedAdminRequestsStillWork(t *testing.T) {
	t.Parallel()
	for name, program := range map[string]string{"released": firstRelease.path(t, "lab.exe"), "current": binary} {
		t.Run(name, func(t *testing.T) {
			l := inNewHome(t, "builtin")
			l.box.Binary = program
			l.ok("broker start --detach")
			ask := l.adminClient()
			expect := func(request, part, want string) {
				t.Helper()
				if got := string(ask(request)[part]); got != want {
					t.Errorf("%s: want %s %s, got %s", request, part, want, got)
				}
			}
			queuesNumber := func(want int) {
				t.Helper()
				var queues map[string]any
				must(t, json.Unmarshal(ask(`{"op":"queues"}`)["queues"], &queues))
				if len(queues) != want || queues["lab.kept.s05.dlq"] == nil {
					t.Errorf("want %d queues, got %v", want, queues)
				}
			}
			ask(`{"op":"provision","namespace":"kept","scenario":"s05"}`)
			ask(`{"op":"provision","namespace":"default","scenario":"s06"}`)
			queuesNumber(8)

			ask(`{"op":"set-overrides","overrides":{"delayMs":7}}`)
			ask(`{"op":"set-overrides","namespace":"default","overrides":{"multiplier":2}}`)
			ask(`{"op":"set-overrides","namespace":"default","scenario":"s06","overrides":{"maxAttempts":9}}`)
			expect(`{"op":"overrides"}`, "overrides", `{"delayMs":7}`)
			expect(`{"op":"overrides","namespace":"default"}`, "overrides", `{"multiplier":2}`)
			expect(`{"op":"overrides","namespace":"default","scenario":"s06"}`, "overrides", `{"maxAttempts":9}`)
			l.ok("policy show --scenario s06", "POLICY maxAttempts=9 delayMs=7 multiplier=2")
			var stats struct{ DeadLetter string }
			must(t, json.Unmarshal(ask(`{"op":"stats","queue":"lab.default.s06.orders"}`)["stats"], &stats))
			if stats.DeadLetter != "lab.default.s06.dlq" {
				t.Error(stats)
			}

			ask(`{"op":"remove","namespace":"default"}`)
			queuesNumber(4)
			l.ok("policy show --scenario s06", "POLICY maxAttempts=3 delayMs=7 multiplier=1")
		})
	}
}

// adminClient sends requests to lab.admin through another STOMP library, and returns each answer's parts.
func (l lab) adminClient() func(request string) map[string]json.RawMessage {
	endpoint := l.endpoint()
	conn, err := gostomp.Dial("tcp", endpoint.Host, gostomp.ConnOpt.Login(endpoint.User, endpoint.Password))
	must(l.T, err)
	l.Cleanup(func() { _ = conn.MustDisconnect() })
	answers, err := conn.Subscribe("lab.admin", gostomp.AckAuto)
	must(l.T, err)
	return func(request string) (parts map[string]json.RawMessage) {
		l.Helper()
		must(l.T, conn.Send("lab.admin", "application/json", []byte(request)))
		answer, err := answers.Read()
		if err != nil {
			l.Fatalf("%s: %v", request, err)
		}
		must(l.T, json.Unmarshal(answer.Body, &parts))
		return parts
	}
}
