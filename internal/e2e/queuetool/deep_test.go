package queuetool_test

import (
	"strings"
	"testing"

	"acklab/internal/e2e"
)

func TestEvidenceAccountsForEveryMessageOfADeepQueue(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("policy set --delay 600000")
		l.OK("s05 produce --count 2100 --id deep")
		l.OK("s05 consume --rollback")
		l.OK("s05 consume")
		if totals := l.OK("evidence --complete").Named("EVIDENCE")[0]; totals.Get("pending") != "2099" ||
			totals.Get("done") != "1" {
			l.Error(totals)
		}
		url := l.Guide()
		l.Finds(l.Picture(url, "find=deep-1050"), "2098 waiting", "deep-1050")
		l.OK("s05 produce --id deep-1050").Says("has seen the business ID deep-1050")
		l.Eventually("the new order in the picture", func() bool {
			return strings.Contains(l.Picture(url, ""), "2099 waiting")
		})
		if fresh := l.OK("s05 produce --id deep-2101"); strings.Contains(fresh.Stderr, "has seen") {
			l.Error(fresh)
		}
	})
}
