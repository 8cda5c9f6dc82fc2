//go:build full

package queuetool_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"
	"github.com/google/go-cmp/cmp"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

const operatorsSettings = `
	<address-setting match="orders"><redelivery-delay>7000</redelivery-delay><max-size-bytes>50M</max-size-bytes>
		<dead-letter-address>orders.dead</dead-letter-address></address-setting>
	<address-setting match="planned"><max-size-bytes>50M</max-size-bytes></address-setting>
	<address-setting match="refunds.dlq"><expiry-delay>60000</expiry-delay></address-setting>
	<address-setting match="shop.#"><max-size-bytes>60M</max-size-bytes></address-setting>
	<address-setting match="shop.unlimited"><max-size-bytes>-1</max-size-bytes></address-setting>
	<address-setting match="*.in"><default-ring-size>900</default-ring-size></address-setting>`

const operatorsAddresses = `
	<address name="orders"><anycast><queue name="orders"/></anycast></address>
	<address name="plain"><anycast><queue name="plain"/></anycast></address>
	<address name="news"><multicast/></address>
	<address name="jobs"><anycast><queue name="jobs.q"/></anycast></address>
	<address name="mail.expiry"><anycast><queue name="mail.expiry"/></anycast></address>`

// namedQueuesAndSettings is what `queue create` could change of a queue and its side queues.
func namedQueuesAndSettings(l e2e.Lab, queue string) []any {
	return []any{
		queuesNamedAfter(l, queue),
		l.AddressSettings(queue), l.AddressSettings(queue + ".dlq"), l.AddressSettings(queue + ".expiry"),
	}
}

func queuesNamedAfter(l e2e.Lab, queue string) (names []string) {
	l.BrokerOperation(&names, "getQueueNames")
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, queue) })
}

func addToSettingsOf(l e2e.Lab, match string, settings map[string]any) {
	encoded, err := json.Marshal(settings)
	e2e.Must(l.T, err)
	l.BrokerOperation(nil, "addAddressSettings", match, string(encoded))
}

func diesOnce(l e2e.Lab, queue string) {
	l.OK("queue send --yes --body x " + queue)
	l.OK("queue consume --yes --rollback " + queue)
	awaitVisible(l, queue+".dlq", 1)
	if got := queuesNamedAfter(l, queue); !slices.Equal(got, []string{queue, queue + ".dlq", queue + ".expiry"}) {
		l.Errorf("Artemis made a queue for a second copy: %q", got)
	}
}

func TestSettingsAreTheOperators(t *testing.T) {
	t.Parallel()
	stock, _ := e2e.StockArtemis(t, func(etc string) {
		config := filepath.Join(etc, "broker.xml")
		e2e.Rewrite(t, config, `<address-setting match="#">`, `$0
			<auto-create-dead-letter-resources>true</auto-create-dead-letter-resources>
			<auto-create-expiry-resources>true</auto-create-expiry-resources>`)
		e2e.Rewrite(t, config, `</address-settings>`, operatorsSettings+`$0`)
		e2e.Rewrite(t, config, `protocols=[A-Z,]+`, `protocols=STOMP,AMQP`)
		e2e.Rewrite(t, config, `</addresses>`, operatorsAddresses+`$0`)
		e2e.Rewrite(t, config, `</core>`, `<message-expiry-scan-period>100</message-expiry-scan-period>$0`)
	})
	run := func(name string, test func(l e2e.Lab)) {
		t.Run(name, func(t *testing.T) {
			l := stock
			l.T = t
			test(l)
		})
	}
	refuses := func(l e2e.Lab, queue, flags, reason string) {
		before := namedQueuesAndSettings(l, queue)
		l.Exec("queue create --yes "+queue+flags).Refuses(exit.Failure, reason, "Nothing was changed")
		if diff := cmp.Diff(before, namedQueuesAndSettings(l, queue)); diff != "" {
			l.Error(diff)
		}
	}

	for queue, reason := range map[string]string{
		"orders": "lab did not make orders", "plain": "lab did not make plain", "news": "lab did not make news",
		"jobs": "lab did not make jobs", "jobs.q": "lab did not make jobs.q", "mail": "lab did not make mail.expiry",
		"planned":        "planned has an address setting that lab did not write (maxSizeBytes)",
		"refunds":        "refunds.dlq has an address setting that lab did not write (expiryDelay)",
		"shop.unlimited": "shop.unlimited has an address setting that lab did not write (maxSizeBytes)",
	} {
		run("refuses "+queue, func(l e2e.Lab) {
			refuses(l, queue, " --max-attempts 2", reason)
			refuses(l, queue, "", reason)
		})
	}

	run("makes and changes its own under the operator's wildcards", func(l e2e.Lab) {
		l.OK("queue create --yes shop.in --delay 2s", "CREATED queue=shop.in")
		l.OK("queue create --yes shop.in", "CREATED existed=true")
		l.OK("queue create --yes shop.in --max-attempts 4", "CREATED existed=true")
		got := l.AddressSettings("shop.in")
		for key, want := range map[string]float64{
			"redeliveryDelay": 2000, "maxDeliveryAttempts": 4, "maxSizeBytes": 60 << 20, "defaultRingSize": 900,
		} {
			if got[key] != want {
				l.Errorf("%s = %v, want %v", key, got[key], want)
			}
		}
	})

	run("keeps what the operator added to its own", func(l e2e.Lab) {
		l.OK("queue create --yes tuned")
		addToSettingsOf(l, "tuned.dlq", map[string]any{"expiryDelay": 60000})
		l.OK("queue create --yes tuned --max-attempts 2")
		if got := l.AddressSettings("tuned.dlq")["expiryDelay"]; got != 60000.0 {
			l.Errorf("expiryDelay = %v", got)
		}
		tuned := l.AddressSettings("tuned")
		tuned["maxSizeBytes"] = 50 << 20
		addToSettingsOf(l, "tuned", tuned)
		l.OK("queue create --yes tuned", "CREATED existed=true")
		refuses(l, "tuned", " --max-attempts 3", "(maxSizeBytes)")
	})

	run("doubles no dead or expired letter", func(l e2e.Lab) {
		l.OK("queue create --yes payments --max-attempts 1")
		e2e.Must(l.T, l.DialRaw().Do(
			frame.New(frame.SEND, frame.Destination, "payments", "destination-type", "ANYCAST", "expires", "1")))
		awaitVisible(l, "payments.expiry", 1)
		diesOnce(l, "payments")
	})

	run("moves an old note, and nothing else", func(l e2e.Lab) {
		addToSettingsOf(l, "old", map[string]any{
			"deadLetterQueuePrefix": `{"match":"old","overrides":{}}`, "maxDeliveryAttempts": 1, "maxSizeBytes": 50 << 20,
			"deadLetterAddress": "old.dlq", "expiryAddress": "old.expiry",
		})
		for _, queue := range []string{"old", "old.dlq", "old.expiry"} {
			l.BrokerOperation(nil, "createQueue", fmt.Sprintf(`{"name":%q,"routing-type":"ANYCAST"}`, queue))
		}
		want := l.AddressSettings("old")
		l.OK("queue create --yes old", "CREATED existed=true")
		want["expiryQueueSuffix"] = want["deadLetterQueuePrefix"]
		want["autoCreateDeadLetterResources"], want["autoCreateExpiryResources"] = false, false
		delete(want, "deadLetterQueuePrefix")
		if diff := cmp.Diff(want, l.AddressSettings("old")); diff != "" {
			l.Error(diff)
		}
		diesOnce(l, "old")
	})
}
