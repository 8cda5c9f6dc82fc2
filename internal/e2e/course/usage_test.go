package course_test

import (
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestWrongUsageNamesTheFix(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "")
	for command, phrase := range map[string]string{
		"s05 produce --cuont 1":                  "lab s05 produce --help",
		"s05 produce --count 0":                  "from 1 to",
		"s05 produce --count 2 --invalid 3":      "Raise --count",
		"s05 produce --priority 10":              "from 0 to 9",
		"s05 produce 3":                          `"3" was not expected`,
		"s05 prodcue --count 1":                  "lab s05 produce",
		"produce --count 1":                      "lab s05 produce",
		"s05 produce --namespace a.b":            "letters, digits",
		"s05 produce --namespace=":               "letters, digits",
		"s05 produce --prefix #":                 "LAB_PREFIX",
		"s05 consume --timeout soon":             "10000",
		"s05 consume --timeout 0":                "--follow",
		"s05 consume --crash --rollback":         "contradicts",
		"s05 consume --crash after-work":         "--crash=after-work",
		"s05 consume --crash --follow":           "Add --count",
		"s05 consume --ack auto --rollback":      "only a transaction",
		"s05 consume --ack-only order-2":         "--ack client",
		"s05 consume --ack auto --batch 2":       "one at a time",
		"policy set":                             "nothing to set",
		"policy set --max-attempts 0":            "unlimited",
		"policy set --multiplier NaN":            "from 1 to 1000",
		"policy show --all --namespace a":        "contradicts",
		"s06 browse --target trash":              "orders, dlq, expiry, errors",
		"s06 replay --all --count 2":             "contradicts",
		"broker start --engine kafka":            "artemis",
		"broker reset":                           "--yes",
		"s05 browse --broker http://u:secret@h/": "stomp://",
		"s05 produce –count 1":                   "U+2013",
		"s05 produce -—count 1":                  "U+2014",
		"s05 produce --id “demo”":                "U+201C",
		"s05 produce --namespace pilot‑ack":      "U+2011",
	} {
		if refused := l.Exec(command).Is(exit.Usage).Says(phrase); len(refused.Lines) > 0 || len(refused.Stderr) > 300 ||
			strings.Contains(refused.Stderr, "secret") {
			t.Error(refused)
		}
	}
}

func TestNoBroker(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "")
	for _, command := range []string{"s05 produce", "s06 replay", "broker status", "broker url"} {
		l.Exec(command).Refuses(exit.NoBroker, "lab broker start")
	}
	l.OK("broker stop").Says("not running")
	l.Exec("s05 consume --broker stomp://"+e2e.NotSTOMP(t)).Refuses(exit.NoBroker, "STOMP")
}

func TestWrongLogin(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		endpoint := l.Endpoint()
		endpoint.Password = "not-the-password"
		refused := l.Exec("s05 produce --broker", endpoint.URLWithLogin()).
			Refuses(exit.NoBroker, "refused the login", "lab broker url")
		if strings.Contains(refused.Stderr, endpoint.Password) {
			l.Fatal(refused)
		}
	})
}
