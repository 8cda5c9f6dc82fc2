package crashtest_test

import (
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestOnlyACheckOfACommandHasRabbitMQ(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin").With("PATH=" + t.TempDir())
	const onRabbit = "check --promise once --engine rabbitmq "
	const running = "--broker amqp://u:p@127.0.0.1:1 "
	for line, says := range map[string]string{
		"broker start --engine rabbitmq":               "This command has no RabbitMQ",
		"run dead-letters --engine rabbitmq":           "This command has no RabbitMQ",
		"doctor --engine RabbitMQ":                     "This command has no RabbitMQ",
		"check dead-letters --engine rabbitmq":         "no RabbitMQ client",
		"check --all --engine rabbitmq":                "no RabbitMQ client",
		"check ordering --engine rabbitmq -- w":        "trials of its own",
		"check --promise once --exchange shop -- w":    "Only RabbitMQ has exchanges",
		"check --promise once " + running + "-- w":     "Add --engine rabbitmq",
		onRabbit + "--management-url http://a -- w":    "goes with --broker",
		onRabbit + "--broker stomp://a -- w":           "needs amqp://",
		onRabbit + "--broker amqp://a/production -- w": "with no virtual host",
		onRabbit + running + "--routing-key k -- w":    "goes with --exchange",
		onRabbit + running + "--queue amq.gen-1 -- w":  "does not begin with amq.",
	} {
		l.Exec(line).Refuses(exit.Usage, says)
	}
	l.Exec(onRabbit + running + "--management-url a:1 -- w").Is(exit.Usage).Says("needs a URL such as")
	// The variable names no broker for a check.
	l.With("LAB_BROKER=amqp://u:p@127.0.0.1:1").Exec(onRabbit+"-- w").
		Refuses(exit.NoBroker, "no rabbitmq-server on the PATH", "apt install", "--broker amqp://")
}
