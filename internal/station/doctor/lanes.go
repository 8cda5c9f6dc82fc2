package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"acklab/internal/broker/policy"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

// finding is one thing wrong with a queue.
type finding struct {
	problem string
	result  result
	advice  string
}

// ownLanes counts the user's queues, less those of any other doctor at work.
func (e *Exam) ownLanes(ctx context.Context, admin messaging.Admin) (map[string]messaging.Counts, error) {
	queues, err := order.QueuesOf(ctx, admin, e.Prefix)
	maps.DeleteFunc(queues, func(queue string, _ messaging.Counts) bool {
		lane, _, _ := order.ParseQueue(queue)
		return throwawayName.MatchString(lane.Namespace.Name())
	})
	return queues, err
}

// checkLanes reports each problem of the user's queues, or that there is none.
func (e *Exam) checkLanes(ctx context.Context, admin messaging.Admin, queues map[string]messaging.Counts) {
	lanes, healthy := map[order.Lane]bool{}, true
	for _, queue := range slices.Sorted(maps.Keys(queues)) {
		lane, target, _ := order.ParseQueue(queue)
		lanes[lane] = true
		if target != order.Orders && !looksStranded(queues[queue]) {
			continue
		}
		findings, err := inspect(ctx, admin, lane, target)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			now, listErr := e.ownLanes(ctx, admin)
			if _, exists := now[queue]; listErr == nil && !exists {
				continue // Another terminal cleared it meanwhile.
			}
			e.report("lanes", fail, brokerTrouble(err), "queue", queue)
			return
		}
		for _, f := range findings {
			healthy = false
			e.report("lanes", f.result, f.advice, "queue", queue, "problem", f.problem)
		}
	}
	if healthy && ctx.Err() == nil {
		e.report("lanes", ok, "", "lanes", len(lanes))
	}
}

func looksStranded(counts messaging.Counts) bool {
	return counts.Delivering > 0 && counts.Consumers == 0
}

// countInDoubt counts the queue's messages that prepared transactions have received.
// They are delivering, but to no consumer.
func countInDoubt(ctx context.Context, admin messaging.Admin, queue string) (count int, err error) {
	xa, hasXA := admin.(messaging.XAAdmin)
	if !hasXA {
		return 0, nil
	}
	prepared, err := xa.Prepared(ctx)
	for _, transaction := range prepared {
		count += len(transaction.ReceivedFrom(queue))
	}
	return count, err
}

func inspect(ctx context.Context, admin messaging.Admin, lane order.Lane, target order.Target) ([]finding, error) {
	queue := lane.Queue(target)
	stats, err := admin.Stats(ctx, queue)
	inDoubt := 0
	if err == nil && stats.Delivering > 0 {
		inDoubt, err = countInDoubt(ctx, admin, queue)
	}
	stranded := func() bool { return looksStranded(stats.Counts) && stats.Delivering > inDoubt }
	if err == nil && stranded() {
		// So does a message look, for a moment, whose worker has just died.
		if err = admin.AwaitRedelivery(ctx, queue); err == nil {
			stats, err = admin.Stats(ctx, queue)
		}
	}
	if err != nil {
		return nil, err
	}
	var findings []finding
	if inDoubt > 0 && stats.Consumers == 0 {
		findings = append(findings, finding{"in-doubt", warn, fmt.Sprintf(
			"%s has %d order(s) in doubt, held by prepared transactions. End them with: lab xa recover --namespace %s",
			queue, inDoubt, lane.Namespace.Name())})
	}
	if stranded() {
		findings = append(findings, finding{"stranded", fail, fmt.Sprintf(
			"%s has %d stranded message(s), held for a consumer that is gone. %s", queue, stats.Delivering-inDoubt, askOwner)})
	}
	if stats.Paused {
		findings = append(findings,
			finding{"paused", warn, queue + " is paused, so it delivers nothing. Ask whoever runs the broker to resume it."})
	}
	if target != order.Orders {
		return findings, nil
	}
	hazards, err := policyHazards(ctx, admin, lane, stats, "on "+queue)
	return append(findings, hazards...), err
}

// policyHazards says whether an order that always fails would loop or vanish. What somebody
// chose with `lab policy` is a warning; what the broker does unasked is a failure.
func policyHazards(
	ctx context.Context, admin messaging.Admin, lane order.Lane, stats messaging.Stats, where string,
) ([]finding, error) {
	var findings []finding
	note := func(problem, effect, setting string, chosen func(policy.Overrides) (set, hazard bool)) error {
		f, fixAt := finding{problem: problem, result: fail}, lane
		for _, scope := range fixAt.Chain() {
			overrides, err := admin.Overrides(ctx, scope.Scope())
			if err != nil {
				return err
			}
			if set, hazard := chosen(overrides); set {
				if hazard {
					f.result, fixAt = warn, scope
				}
				break
			}
		}
		f.advice = fmt.Sprintf("Orders that keep failing %s will %s: %s. To change that: %s",
			where, problem, effect, setPolicy(fixAt, setting))
		findings = append(findings, f)
		return nil
	}
	if stats.Policy.MaxAttempts == policy.Unlimited {
		if err := note("loop", "there is no attempt limit", "--max-attempts 3", func(o policy.Overrides) (bool, bool) {
			return o.MaxAttempts != nil, o.MaxAttempts != nil && *o.MaxAttempts == policy.Unlimited
		}); err != nil {
			return nil, err
		}
	}
	kept, err := admin.KeepsDeadLetters(ctx, lane.Queue(order.Orders))
	switch address := stats.DeadLetterAddress; {
	case err != nil || kept:
	case address == "":
		err = note("vanish", "there is no dead-letter address", "--on-exhausted dlq", func(o policy.Overrides) (bool, bool) {
			return o.Discard != nil, o.Discard != nil && *o.Discard
		})
	case stats.Policy.Topic:
		err = note("vanish", "the error topic has no subscriber",
			"--on-exhausted dlq", func(o policy.Overrides) (bool, bool) {
				return o.Discard != nil, o.Topic
			})
	default:
		fix := "To change that: " + setPolicy(lane, "--on-exhausted dlq")
		if address == lane.Queue(order.DLQ) {
			fix = "Consume what you need from it, then start afresh: lab clear --namespace " + lane.Namespace.Name()
		}
		findings = append(findings, finding{"vanish", fail,
			fmt.Sprintf("Orders that keep failing %s will vanish: the dead-letter address %s has no queue. %s",
				where, address, fix)})
	}
	return findings, err
}
