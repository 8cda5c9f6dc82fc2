package crashtest

import (
	"strings"
	"time"

	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/shop/order"
)

func (c *campaign) explainStall(limit time.Duration) *Finding {
	trial := Clean
	if c.armed != nil && c.armed.fault != nil {
		trial = c.armed.fault.trial
	}
	switch s := &c.observed; {
	case !c.connected():
		return Found(Stuck, 0, "The worker never connected to the broker within %v. It must use LAB_HOST and LAB_PORT; "+
			"if it is only slow to start, raise --start-timeout.%s", limit, c.jmsHint())
	case len(s.elsewhere) > 0:
		return Found(Stuck, 0, "The worker subscribed to %s, but the orders are on %s. %s",
			event.Printable(strings.Join(s.elsewhere, " and ")), c.queue(order.Orders), c.queueHint())
	case !s.subscribed:
		return Found(Stuck, 0, "The worker connected, but took no message: within %v it did not subscribe to LAB_QUEUE. "+
			"Check that it logs in with LAB_USER and LAB_PASSWORD.%s", limit, c.jmsHint())
	case s.counts.Consumers == 0:
		return c.explainAbsence(trial, limit)
	case s.counts.Total() == 0 && s.busyElsewhere:
		return Found(Stuck, 0, "For %v a message has waited on %s, where the worker listens too. "+
			"If it only retries later from there, raise --timeout.",
			limit, event.Printable(strings.Join(c.habits.ownQueues, " or ")))
	case trial == PoisonTrial && c.leased != nil && c.mostDeliveries() > 2*Attempts:
		return Found(Stuck, 0, "A message whose body is no JSON was sent among valid ones. It has been delivered %d times, "+
			"and is still coming back: the worker requeues or retries it without end, and no delivery limit stops that. "+
			"Reject it with no requeue, to a dead-letter exchange.", c.mostDeliveries())
	case c.leased != nil && s.counts.Scheduled > 0 && s.counts.Scheduled == s.counts.Total():
		return Found(Stuck, 0, "For %v a message has waited for its retry, on a queue from which it expires. "+
			"Shorten that wait with --env, or raise --timeout.", limit)
	case trial == PoisonTrial:
		return Found(Stuck, 0, "A message whose body is no JSON was sent among valid ones, and after %v the queue still "+
			"has %d. Likely the worker retries it without end, or sends it back to the queue. "+
			"Give it back, so that it is dead-lettered; or park it yourself.", limit, s.counts.Total())
	case s.counts.Delivering > 0:
		return Found(Stuck, 0, "The worker holds %d order(s), and for %v has neither acknowledged one nor given it back. "+
			"It hangs, or retries without end, or leaves a failed order unacknowledged while it stays connected. "+
			"If it is only slow, raise --timeout.",
			s.counts.Delivering, limit)
	default:
		return Found(Stuck, 0,
			"For %v the queue has not become shorter: the worker takes no message, or sends copies back to it.", limit)
	}
}

// mostDeliveries is of any order of the wave.
func (c *campaign) mostDeliveries() (most int) {
	for _, o := range c.armed.Orders {
		most = max(most, countDeliveries(c.story(o)))
	}
	return most
}

func (c *campaign) queueHint() string {
	if c.isThorough() {
		return "Name the queue that it listens on with --queue."
	}
	return "It must use LAB_QUEUE."
}

// explainAbsence is for a worker that lives, and was subscribed.
func (c *campaign) explainAbsence(trial string, limit time.Duration) *Finding {
	lost := "The worker's subscription ended"
	if trial == Disconnect {
		lost = "The worker's link to the broker was cut"
		if c.armed.fault.point == "broker-restart" {
			lost = "The broker was restarted"
		}
	}
	if c.first.broker.Accepted() > c.observed.connectionsWhenSubscribed {
		return Found(Stuck, 0, "%s. It connected again, but for %v had no subscription, and did not exit. "+
			"Likely it subscribes only at its start, or stopped trying too soon: subscribe after every connection.", lost, limit)
	}
	return Found(Stuck, 0, "%s. For %v it neither connected again nor exited, so the orders waited. "+
		"Reconnect and subscribe; or exit, so that a supervisor starts it again. If it only waits longer, raise --timeout.",
		lost, limit)
}

func (c *campaign) explainHang(w *wave) *Finding {
	finding := Found(Stuck, 0, "%s was delivered, and at step %d (%s) the shop did not answer. For %v the worker "+
		"neither gave up on the call nor exited. Likely the call has no timeout; if it has a longer one, raise --hang-limit.",
		w.victim.Name, w.at.number, w.at.place, c.HangLimit)
	finding.About = w.victim.ID
	return finding
}

func (c *campaign) explainExits(code int) *Finding {
	if c.observed.falseStarts > 0 {
		return Found(Stuck, 0,
			"The worker exited at once, %d times in a row, and never connected to the broker. Its last exit code was %d.%s",
			c.observed.falseStarts, code, c.jmsHint())
	}
	hint := c.jmsHint()
	if c.armed != nil && c.rejectsEverything(c.armed) && c.observed.everSubscribed {
		hint = " " + c.mayNotBeItsKind()
	}
	return Found(Stuck, 0,
		"The worker connected and then exited, %d times in a row, without finishing an order. Its last exit code was %d.%s",
		c.observed.idleExits, code, hint)
}

func (c *campaign) jmsHint() string {
	if c.driver.Can(driver.JMS) || c.leased != nil || c.observed.answered > 0 || c.observed.everSubscribed {
		return ""
	}
	able := driver.With(driver.JMS)
	return " If it uses JMS, it needs " + able.Title + ": add --engine " + able.Name + "."
}

// foreignProtocol is nil unless the worker has begun to speak one that this broker does not.
func (c *campaign) foreignProtocol() *Finding {
	c.mu.Lock()
	protocol := c.protocol
	c.mu.Unlock()
	switch {
	case protocol.Name == "" || c.observed.everSubscribed || c.driver.Can(protocol.Needs):
		return nil
	case protocol.Needs != 0:
		able := driver.With(protocol.Needs)
		return Found(Stuck, 0, "The worker speaks %s, which %s does not. It needs %s: add --engine %s.",
			protocol.Name, c.driver.Title, able.Title, able.Name)
	default:
		return Found(Stuck, 0, "The worker speaks %s, which no broker of the check does. "+
			"It can use STOMP, AMQP 0-9-1 or 1.0, OpenWire or Core, without TLS.", protocol.Name)
	}
}
