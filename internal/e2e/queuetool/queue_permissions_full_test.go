//go:build full

package queuetool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// Each login has the permissions of those before it, and one more.
func TestThePermissionsThatQueueCommandsNeed(t *testing.T) {
	t.Parallel()
	logins := []string{"manager", "mover", "reader", "editor", "sender"}
	grant := func(from int, permissions ...string) (xml string) {
		for _, permission := range permissions {
			xml += fmt.Sprintf(`<permission type="%s" roles="amq,%s"/>`, permission, strings.Join(logins[from:], ","))
		}
		return xml
	}
	l, admin := e2e.StockArtemis(t, func(etc string) {
		var settings string
		for match, grants := range map[string]string{
			"activemq.management": grant(0, "manage", "send", "createAddress"),
			"lab.replies.*": grant(0, "createAddress", "createNonDurableQueue", "deleteNonDurableQueue",
				"send", "consume"),
			"lab.staging.*": grant(1, "consume") + grant(3, "send"),
			"DLQ":           grant(2, "consume") + grant(4, "send"),
		} {
			settings += `<security-setting match="` + match + `">` + grants + `</security-setting>`
		}
		e2e.Rewrite(t, filepath.Join(etc, "broker.xml"), `</security-settings>`, settings+`</security-settings>`)
		for file, line := range map[string]string{
			"artemis-users.properties": "\n%s = secret", "artemis-roles.properties": "\n%[1]s = %[1]s",
		} {
			text, err := os.ReadFile(filepath.Join(etc, file))
			e2e.Must(t, err)
			for _, login := range logins {
				text = fmt.Appendf(text, line, login)
			}
			e2e.Must(t, os.WriteFile(filepath.Join(etc, file), text, 0o600))
		}
	})
	l.Dir = t.TempDir()
	as := func(login int) e2e.Lab {
		at := admin
		at.User, at.Password = logins[login], "secret"
		return l.With("LAB_BROKER=" + at.URLWithLogin())
	}
	l.OK("queue send DLQ --yes --body {} --count 10 --header n=x")
	for least, commands := range [][]string{
		{"list", "browse DLQ --match headers.n=x"},
		{"replay DLQ --yes --count 1 --to ExpiryQueue", "discard ExpiryQueue --yes --all"},
		{"browse DLQ --body", "export DLQ letters.jsonl"},
		{"replay DLQ --yes --count 1 --to ExpiryQueue --set-field a=b"},
		{"send DLQ --yes --body {}", "import DLQ letters.jsonl --yes"},
	} {
		for _, command := range commands {
			if least > 0 {
				as(least - 1).Exec("queue " + command).Is(exit.Failure).
					Says([]string{1: "consume permission", "consume permission", "may send to", "refused the send"}[least])
			}
			as(least).OK("queue " + command)
		}
	}
	as(0).OK("queue create payments --yes")
	awaitVisible(l, "DLQ", 10-2+1+9)
	awaitVisible(l, "ExpiryQueue", 1)
}
