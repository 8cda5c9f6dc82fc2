//go:build full

package crashtest_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3/frame"
	amqp "github.com/rabbitmq/amqp091-go"

	"acklab/internal/e2e"
	"acklab/internal/remote"
	"acklab/internal/stomp"
)

// refusal is one way not to finish a delivery.
type refusal int

const (
	reject refusal = iota
	nack
	vanish
)

// probe is one message, on a queue with a limit of 3 and a DLQ, seen through a client that is none of lab's dialects.
type probe struct {
	take   func() (attempt int) // 0 if nothing has come
	refuse func(refusal) error
	isDead func() bool
}

func stompProbe(l e2e.Lab) probe {
	queue := "table-" + strings.ToLower(rand.Text())
	l.OK("queue create --yes --max-attempts 3 --delay 0 " + queue)
	l.OK("queue send --yes --body order " + queue)
	var conn *stomp.Conn
	var inbox *stomp.Inbox
	var held *frame.Frame
	return probe{
		take: func() int {
			if conn == nil {
				conn = l.DialRaw()
				inbox = conn.NewInbox()
				e2e.Must(l.T, conn.Do(inbox.Subscribe(queue, frame.Ack, frame.AckClientIndividual, "consumer-window-size", "0")))
			}
			var err error
			if held, err = inbox.Next(l.Ctx(), 50*time.Millisecond); errors.Is(err, stomp.ErrNoMessage) {
				return 0
			}
			e2e.Must(l.T, err)
			attempt, err := strconv.Atoi(held.Header.Get("JMSXDeliveryCount"))
			e2e.Must(l.T, err)
			return attempt
		},
		refuse: func(how refusal) error {
			switch answer := frame.New(frame.NACK, frame.Id, held.Header.Get(frame.Ack)); how {
			case reject:
				answer.Header.Add("requeue", "false")
				return conn.Do(answer)
			case nack:
				return conn.Do(answer)
			case vanish:
				conn.Close()
				conn = nil
			}
			return nil
		},
		isDead: func() bool {
			stats, err := l.Connect().Stats(l.Ctx(), queue+".dlq")
			e2e.Must(l.T, err)
			return stats.Visible == 1
		},
	}
}

func rabbitProbe(t *testing.T) probe {
	rabbit, queue := e2e.OnRabbit(t), "table-"+rand.Text()
	rabbit.Manage("PUT", "/vhosts/"+queue, "{}", nil)
	var conn *amqp.Connection
	var channel *amqp.Channel
	connect := func() {
		var err error
		conn, err = amqp.Dial(rabbit.Endpoint.URLWithLogin() + "/" + queue)
		e2e.Must(t, err)
		channel, err = conn.Channel()
		e2e.Must(t, err)
	}
	connect()
	t.Cleanup(func() { _ = conn.Close() })
	for name, arguments := range map[string]amqp.Table{"dlq": nil, queue: {
		"x-queue-type": "quorum", "x-delivery-limit": 3, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dlq",
	}} {
		_, err := channel.QueueDeclare(name, true, false, false, false, arguments)
		e2e.Must(t, err)
	}
	e2e.Must(t, channel.Publish("", queue, false, false, amqp.Publishing{Body: []byte("order")}))
	var held amqp.Delivery
	get := func(from string) bool {
		delivery, got, err := channel.Get(from, false)
		e2e.Must(t, err)
		held = delivery
		return got
	}
	return probe{
		take: func() int {
			if !get(queue) {
				return 0
			}
			failed, _ := held.Headers["x-delivery-count"].(int64) // The first delivery may have none.
			return int(failed) + 1
		},
		refuse: func(how refusal) error {
			switch how {
			case reject:
				return held.Reject(false)
			case nack:
				return held.Nack(false, true)
			case vanish:
				_ = conn.CloseDeadline(time.Now()) // It has no time to say goodbye.
				connect()
			}
			return nil
		},
		isDead: func() bool { return get("dlq") },
	}
}

// next waits for the message to come back or to be dead-lettered. Only a wait that runs out can show that it is gone.
func (p probe) next(patience time.Duration) (attempt int, dead bool) {
	for end := time.Now().Add(patience); attempt == 0 && !dead && time.Now().Before(end); {
		time.Sleep(20 * time.Millisecond)
		attempt = p.take()
		dead = attempt == 0 && p.isDead()
	}
	return attempt, dead
}

func (p probe) afterOne(how refusal, patience time.Duration) string {
	p.next(e2e.Patience)
	if errors.Is(p.refuse(how), remote.Refusal(`this broker cannot honour the header "requeue"; leave it out`)) {
		return "an error: it has no reject"
	}
	switch attempt, dead := p.next(patience); {
	case dead:
		return "in the DLQ"
	case attempt > 0:
		return fmt.Sprint("back, as attempt ", attempt)
	default:
		return "gone"
	}
}

func (p probe) afterAll() string {
	for deliveries := range 10 {
		if attempt, dead := p.next(e2e.Patience); dead {
			return fmt.Sprint("in the DLQ after ", deliveries)
		} else if attempt > 0 {
			_ = p.refuse(vanish) // That cannot fail.
		}
	}
	return "never in the DLQ"
}

func TestEveryCellOfTheTableOfBrokersIsMeasured(t *testing.T) {
	t.Parallel()
	const head = "| when | the built-in broker | Artemis | RabbitMQ |\n| --- | --- | --- | --- |\n"
	_, table, _ := strings.Cut(productionPage(t), head)
	table, _, _ = strings.Cut(table, "\n\n")
	rows := strings.Split(table, "\n")
	about := []string{"rejects", "plain NACK", "connection is lost", "limit is 3"}
	if len(rows) != len(about) {
		t.Fatalf("the table has %d rows", len(rows))
	}
	for i, row := range rows {
		cells := strings.Split(strings.Trim(row, "| "), " | ")
		for column, engine := range []string{"builtin", "artemis", e2e.RabbitMQ} {
			t.Run(engine+" "+about[i], func(t *testing.T) {
				want, patience := cells[1+column], e2e.Patience
				if want == "gone" {
					patience = time.Second
				}
				var p probe
				if engine == e2e.RabbitMQ {
					p = rabbitProbe(t)
				} else {
					p = stompProbe(e2e.OnShared(t, engine))
				}
				var got string
				if how := refusal(i); how <= vanish {
					got = p.afterOne(how, patience)
				} else {
					got = p.afterAll()
				}
				if got != want || !strings.Contains(cells[0], about[i]) {
					t.Errorf("when %s: %s, and not %s", cells[0], got, want)
				}
			})
		}
	}
}
