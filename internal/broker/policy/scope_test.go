package policy

import (
	"slices"
	"testing"
)

var naming = Naming{Main: "app.*.*.in", Extras: []string{"notes"}}

func TestSideQueuesFollowTheNaming(t *testing.T) {
	for queue, want := range map[string][]string{
		"app.eu.mail.in":    {"app.eu.mail.dlq", "app.eu.mail.expiry", "app.eu.mail.notes"},
		"app.eu.mail.notes": nil,
		"app.eu.mail.dlq":   nil,
		"app.eu.mail.out":   {"app.eu.mail.out.dlq", "app.eu.mail.out.expiry"},
		"app.eu.in":         {"app.eu.in.dlq", "app.eu.in.expiry"},
		"other.notes":       {"other.notes.dlq", "other.notes.expiry"},
		"other.expiry":      nil,
		"dlq":               {"dlq.dlq", "dlq.expiry"},
	} {
		if got := naming.SideQueues(queue); !slices.Equal(got, want) {
			t.Errorf("%s: %q", queue, got)
		}
	}
}

func TestAChainWidensFromTheRight(t *testing.T) {
	for _, want := range [][]Scope{
		{"app.eu.mail.in", "app.eu.*.in", "app.*.*.in"},
		{"app.eu.*.in", "app.*.*.in"},
		{"app.*.*.in"},
		{"payments", "app.*.*.in"},
	} {
		if got := naming.Chain(want[0]); !slices.Equal(got, want) {
			t.Errorf("%q", got)
		}
	}
}
