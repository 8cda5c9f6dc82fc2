//go:build full

package queuetool_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// grant is one permission on the addresses that a pattern matches.
type grant struct{ match, permission string }

// lacker names the login that has every other grant.
func (g grant) lacker() string {
	return strings.NewReplacer("*", "any", ".", "-").Replace("no-" + g.permission + "-" + g.match)
}

// neededGrants is the table in docs/queues.md. Each row's commands need its grants, and those above it.
var neededGrants = []struct {
	login    string
	grants   []grant
	commands []string
}{
	{"counter", []grant{
		{"activemq.management", "manage"}, {"activemq.management", "send"},
		// Replies come on a temporary queue, whose name is one word.
		{"*", "createAddress"}, {"*", "createNonDurableQueue"}, {"*", "consume"}, {"*", "send"},
	}, []string{"list", "browse shop.dead --match headers.n=1"}},
	{"reader", []grant{{"shop.dead", "browse"}}, []string{
		"browse shop.dead --body", "export shop.dead all.jsonl --force",
	}},
	{"mover", []grant{{"lab.staging.*", "consume"}}, []string{
		"replay shop.dead --yes --count 1 --to shop.orders", "discard shop.dead --yes --match headers.n=9 --save s.jsonl",
	}},
	{"editor", []grant{{"lab.staging.*", "send"}}, []string{
		"replay shop.dead --yes --count 1 --to shop.orders --set-field a=b",
	}},
	{"sender", []grant{{"shop.dead", "send"}}, []string{
		"send shop.dead --yes --body {}", "import shop.dead all.jsonl --yes",
	}},
}

// addLogins gives each login a role of its name, and the password "secret".
func addLogins(t *testing.T, etc string, logins map[string][]grant) {
	roles := map[string]map[string][]string{} // by match, then by permission
	for login, grants := range logins {
		e2e.Rewrite(t, filepath.Join(etc, "artemis-users.properties"), `\z`, "\n"+login+" = secret")
		e2e.Rewrite(t, filepath.Join(etc, "artemis-roles.properties"), `\z`, "\n"+login+" = "+login)
		for _, g := range grants {
			if roles[g.match] == nil {
				roles[g.match] = map[string][]string{}
			}
			roles[g.match][g.permission] = append(roles[g.match][g.permission], login)
		}
	}
	var xml strings.Builder
	for match, granted := range roles {
		fmt.Fprintf(&xml, `<security-setting match="%s">`, match)
		for permission := range strings.FieldsSeq(
			"manage send consume browse createAddress deleteAddress createNonDurableQueue deleteNonDurableQueue") {
			fmt.Fprintf(&xml, `<permission type="%s" roles="%s"/>`, permission,
				strings.Join(append(granted[permission], "amq"), ","))
		}
		xml.WriteString(`</security-setting>`)
	}
	e2e.Rewrite(t, filepath.Join(etc, "broker.xml"), `</security-settings>`, xml.String()+`</security-settings>`)
}

func TestThePermissionsThatQueueCommandsNeed(t *testing.T) {
	t.Parallel()
	logins := map[string][]grant{}
	var granted []grant
	for _, row := range neededGrants {
		granted = slices.Concat(granted, row.grants)
		logins[row.login] = granted
		for _, lacking := range row.grants {
			logins[lacking.lacker()] = slices.DeleteFunc(slices.Clone(granted), func(g grant) bool { return g == lacking })
		}
	}
	broker := e2e.NewProduction(t, func(etc string) { addLogins(t, etc, logins) })
	dlq, queue := broker.MakeQueue("shop.dead", nil), broker.MakeQueue("shop.orders", nil)
	broker.JMS(e2e.Core).Send(dlq, 0, 10, "{}")
	for _, row := range neededGrants {
		for _, command := range row.commands {
			for _, lacking := range row.grants {
				before := broker.Numbers(dlq, queue)
				refused := broker.As(lacking.lacker(), "secret").Exec("queue " + command)
				if refused.Code != exit.Failure || !strings.Contains(refused.String(), "permission") {
					t.Errorf("with no %v, want a failure that speaks of a permission:\n%s", lacking, refused)
				}
				holdNumbers(broker, before, dlq, queue)
			}
			broker.As(row.login, "secret").OK("queue " + command)
		}
	}
	broker.Holds(dlq, 10-3+1+10)
	broker.Holds(queue, 2)

	// The same grants finish a killed edit.
	before, edit := broker.Numbers(dlq, queue), "queue replay shop.dead --all --yes --to shop.orders --set-field a=c"
	killedAt(broker.Lab, answerTo(isRemoval), edit)
	broker.As("editor", "secret").OK(edit)
	holdNumbers(broker, before, queue)
}
