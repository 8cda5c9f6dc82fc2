package doctor

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"acklab/internal/broker/policy"
	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/remote"
	"acklab/internal/shop/order"
)

const (
	patience     = 5 * time.Second // for a delivery that is due
	mostAttempts = 5
	mostWaiting  = 2 * time.Second // for all the delays together
)

var throwawayName = regexp.MustCompile(`^doctor-[0-9a-f]{8}$`)

func probeChecks() []string {
	return []string{"policy", "send", "attempts", "delay", "dlq", "delivery-count", "atomic-replay"}
}

// probe follows one throwaway order through a throwaway lane.
type probe struct {
	*Exam
	broker  messaging.Broker
	lane    order.Lane
	pending []string // the checks not yet reported

	said   policy.Policy // what a new namespace gets
	tested policy.Policy // the same, cut down where it would be slow or show nothing
	sent   messaging.Message
}

func (p *probe) report(name string, r result, advice string, fields ...any) {
	p.pending = slices.DeleteFunc(p.pending, func(pending string) bool { return pending == name })
	p.Exam.report(name, r, advice, fields...)
}

func (e *Exam) runProbe(ctx context.Context) {
	namespace, _ := order.NewNamespace(e.Prefix, "doctor-"+uuid.NewString()[:8]) // The prefix was checked on entry.
	p := &probe{Exam: e, lane: order.Lane{Namespace: namespace, Scenario: order.Retry}, pending: probeChecks()}
	err := p.measure(ctx)
	if ctx.Err() == nil {
		if err != nil {
			p.report(p.pending[0], fail, brokerTrouble(err))
		}
		for len(p.pending) > 0 {
			p.report(p.pending[0], unknown, "")
		}
	}
	if err := p.remove(context.WithoutCancel(ctx)); err != nil {
		e.report("cleanup", warn,
			"The throwaway namespace may still be there. Once the broker answers: lab clear --force --namespace "+
				namespace.Name(), "namespace", namespace.Name())
	}
}

func (p *probe) measure(ctx context.Context) (err error) {
	if p.broker, err = p.Connect(ctx); err != nil {
		return err
	}
	defer p.broker.Close()
	// Ctrl-C waits for this: a request still in flight could remake the lane after its removal.
	if err := p.prepare(context.WithoutCancel(ctx)); err != nil || ctx.Err() != nil || !p.send() {
		return err
	}
	journey, err := p.failUntilDead(ctx)
	if err != nil {
		return err
	}
	p.judge(journey)
	if journey.letter == nil {
		return nil
	}
	return p.checkReplay(ctx, journey.letter)
}

func (p *probe) prepare(ctx context.Context) error {
	queue := p.lane.Queue(order.Orders)
	if err := p.broker.Provision(ctx, p.lane.Queue(order.Orders)); err != nil {
		return err
	}
	stats, err := p.broker.Stats(ctx, queue)
	if err != nil {
		return err
	}
	hazards, err := policyHazards(ctx, p.broker, p.lane, stats, "in a new namespace")
	if err != nil {
		return err
	}
	p.said = stats.Policy
	if err := p.broker.SetOverrides(ctx, p.lane.Scope(), quickened(p.said)); err != nil {
		return err
	}
	if stats, err = p.broker.Stats(ctx, queue); err != nil {
		return err
	}
	p.tested = stats.Policy
	if quickened(p.tested) != (policy.Overrides{}) {
		return errors.New("the broker did not take a policy for the throwaway namespace")
	}
	r, advice := ok, []string{}
	for _, hazard := range hazards {
		advice = append(advice, hazard.advice)
		if r != fail {
			r = hazard.result
		}
	}
	var settings []any
	for _, field := range event.FieldsOf(p.said.Settings()) {
		settings = append(settings, field.Key, field.Value)
	}
	p.report("policy", r, strings.Join(advice, "\npolicy: "), settings...)
	return nil
}

// quickened overrides only what would make the probe slow, or leave it no redelivery or dead letter to see.
func quickened(said policy.Policy) policy.Overrides {
	var overrides policy.Overrides
	attempts := said.MaxAttempts
	if attempts < 2 || attempts > mostAttempts {
		attempts = 3
		overrides.MaxAttempts = &attempts
	}
	var waiting time.Duration
	for failures := 1; failures < attempts; failures++ {
		waiting += said.DelayAfter(failures)
	}
	if waiting > mostWaiting {
		overrides.DelayMs, overrides.MaxDelayMs, overrides.Multiplier = new(int64(250)), new(int64(250)), new(1.0)
	}
	if said.Discard || said.Topic {
		overrides.Discard = new(false)
	}
	return overrides
}

func (p *probe) newOrder(id string) messaging.Outgoing {
	return messaging.Outgoing{
		Message: messaging.NewMessage(order.New(id, 1, order.Standard)), Queue: p.lane.Queue(order.Orders),
	}
}

func (p *probe) send() bool {
	out, began := p.newOrder("doctor"), time.Now()
	p.sent = out.Message
	err := p.broker.Send(out)()
	if _, refused := errors.AsType[remote.Refusal](err); refused {
		p.report("send", fail,
			fmt.Sprintf("The broker refused an order: %v. Put that right, or show it to whoever runs the broker.", err))
	} else if err != nil {
		p.report("send", fail, fmt.Sprintf("The broker did not confirm an order (%v). "+
			"Check its disk: unless max-disk-usage is raised, Artemis blocks every sender at 90%% full.", err))
	} else {
		p.report("send", ok, "", "confirmedMs", time.Since(began).Milliseconds())
	}
	return err == nil
}

// remove uses a new connection, since the probe's may be broken. A queue stays until the broker
// has noticed that its consumer left, so it asks until they are all gone.
func (p *probe) remove(ctx context.Context) error {
	admin, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	defer admin.Close()
	for end := time.Now().Add(patience); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		removeErr := order.Remove(ctx, admin, p.lane.Namespace)
		left, err := order.QueuesIn(ctx, admin, p.lane.Namespace)
		if err != nil || (removeErr == nil && len(left) == 0) {
			return err
		}
	}
	return errors.New("its queues are still there")
}
