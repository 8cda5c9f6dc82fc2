//go:build full

package crashtest_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

const ownQueue = "--queue orders.placed --env QUEUE=orders.placed"

func onRabbit(function, flags string) service {
	return service{name: "rabbit " + function, flags: ownQueue + " " + flags}
}

func TestRabbitMQsOwnBugsAreCaught(t *testing.T) {
	const noExchange = "orders.placed has no dead-letter exchange, so the broker dropped it"
	transient := onRabbit("transient_queue", "")
	transient.startsRabbit = true
	flawed := []flawedService{
		{onRabbit("acknowledges_automatically", ""), "crash", crashtest.Lost, "consumes with automatic acknowledgement"},
		{onRabbit("requeues_for_ever", impatient), "poison", crashtest.Stuck, "no delivery limit stops that"},
		{onRabbit("rejects_with_no_exchange", ""), "outage", crashtest.Lost, "with no requeue, and " + noExchange},
		{onRabbit("limit_with_no_exchange", ""), "outage", crashtest.Lost, "After 5 deliveries it was past the queue's"},
		{onRabbit("declares_only_if_missing", ""), "outage", crashtest.Lost, noExchange},
		{onRabbit("rejects_to_a_transient_queue", ""), "outage", crashtest.Lost, "but that queue is not durable"},
		{onRabbit("retries_past_an_audit_queue_then_drops", "--exchange shop"), "outage", crashtest.Lost, gaveUp},
		{onRabbit("auto_delete_queue", ""), "crash", crashtest.Lost, "is exclusive or auto-delete"},
		{onRabbit("drops_beside_an_audit_queue", "--exchange shop"), "outage", crashtest.Lost, noExchange},
		{
			onRabbit("rejects_to_an_exchange_that_is_not_there", ""),
			"outage", crashtest.Lost, `its dead-letter exchange "dlx" led to no queue`,
		},
	}
	if e2e.Repeats(0, 1)+*serviceSeeds > 0 {
		flawed = append(flawed,
			flawedService{onRabbit("announces_to_a_misbound_queue", withOutput), "clean", crashtest.Unannounced, "No fault"},
			flawedService{onRabbit("republishes_at_full_speed", ""), "poison", crashtest.Stuck, "still coming back"},
			flawedService{onRabbit("outwaits_its_heartbeat", "--timeout 2s"), "hang", crashtest.Stuck, "has no timeout"},
			flawedService{transient, "disconnect", crashtest.Lost, "is not durable"},
			flawedService{onRabbit("expiring_retries_then_drops", ""), "outage", crashtest.Lost, gaveUp})
	}
	failInTheirTrial(t, e2e.RabbitMQ, flawed)
}

func TestRightServicesWithTheirOwnQueuesPass(t *testing.T) {
	passEveryTrial(t, e2e.RabbitMQ, []rightService{
		{service: onRabbit("rejects_to_an_exchange", ""), sample: "outage"},
		{service: onRabbit("limit_with_an_exchange", "--exchange shop --routing-key order.placed"), sample: "poison"},
		{service: onRabbit("expiring_retries_then_parks", ""), sample: "poison"},
		{service: onRabbit("insists_on_an_operators_queue", ""), sample: "poison"},
		{service: onRabbit("keys_on_the_message_id", "--header message_id={businessId}"), sample: "poison"},
		{service: onRabbit("parks_through_an_operators_exchange", ""), sample: "outage"},
		{ // It would retry poison for ever.
			service: onRabbit("backs_off_with_an_expiration", withOutput+" --skip poison"),
			sample:  "failing-work", skips: "poison",
		},
		{service: onRabbit("polls_in_transactions", withOutput), sample: "poison"},
	})
}

func TestAQuorumQueueHasADefaultLimitFromRabbitMQ4(t *testing.T) {
	t.Parallel()
	d := onRabbit("default_limit_with_no_exchange", "").deploy(t, e2e.RabbitMQ)
	if seen := d.check("--trial outage"); e2e.OnRabbit(t).IsBefore4() {
		seen.Is(exit.OK)
	} else {
		seen.Finds(crashtest.Lost).Explains("After 21 deliveries")
	}
}

const (
	everyTrial   = "clean crash failing-work outage hang disconnect shutdown poison race"
	springRabbit = "internal/e2e/testdata/spring-rabbit"
)

// checkOwnRoutes judges a service that knows nothing of lab, and declares all that it uses.
func checkOwnRoutes(t *testing.T, flags string, command ...string) e2e.Outcome {
	t.Helper()
	body := e2e.WriteTemp(t, "order.json", `{"orderId": "{businessId}"}`)
	return e2e.InNewHome(t, e2e.RabbitMQ).Exec("check --promise once --queue payments.orders --exchange shop "+
		"--routing-key order.placed --id uuid --body "+body+" --output payments.taken --env PAYMENTS_URL={LAB_SHOP_URL} "+
		flags, slices.Concat(e2e.OnRabbit(t).Flags(), []string{"--"}, command)...)
}

func TestAnAmqplibServiceIsJudgedByFlagsAlone(t *testing.T) {
	t.Parallel()
	check := func(flags string, habits ...string) e2e.Outcome {
		return checkOwnRoutes(t, "--env AMQP_URL={LAB_AMQP_URL} "+flags,
			append([]string{"node", "testdata/clients/amqplib-worker.js"}, habits...)...)
	}
	for range *workerSeeds {
		passesTrials(check(""), everyTrial)
	}
	check("--trial crash", "no-ack").Explains("automatic acknowledgement").HasOnlyFailure("trial=crash problem=lost")
	check("--routing-key order.paid").Is(exit.Usage).Says("No queue took an order", `"order.paid"`)
	e2e.InNewHome(t, "builtin").Exec("check --promise once --env AMQP_URL=amqp://{LAB_HOST}:{LAB_PORT} -- " +
		"node testdata/clients/amqplib-worker.js").Explains("speaks AMQP 0-9-1").Explains("add --engine rabbitmq")
}

func TestASpringAMQPServiceIsJudgedByFlagsAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	e2e.CopySources(t, springRabbit, dir)
	dir = filepath.Join(dir, springRabbit)
	e2e.MustShell(t, dir, nil, "mvn", "-B", "-q", "package")
	check := func(flags string, settings ...string) e2e.Outcome {
		return checkOwnRoutes(t, "--env SPRING_RABBITMQ_ADDRESSES={LAB_AMQP_URL} "+flags, append([]string{
			"java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", filepath.Join(dir, "target/payments.jar"),
		}, settings...)...)
	}
	if e2e.Repeats(0, 1) == 0 {
		const sample = "failing-work outage poison"
		passesTrials(check(flagsFor(strings.Fields(sample))), sample)
		return
	}
	for range *workerSeeds {
		passesTrials(check(""), everyTrial)
		check("--trial crash", "--spring.rabbitmq.listener.simple.acknowledge-mode=none").
			Explains("automatic acknowledgement").HasOnlyFailure("trial=crash problem=lost")
	}
}
