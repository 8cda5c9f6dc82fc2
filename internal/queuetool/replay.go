package queuetool

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/time/rate"

	"acklab/internal/event"
	"acklab/internal/messaging"
)

// ReplayOptions say which messages go where, and how.
type ReplayOptions struct {
	Filter Filter
	Count  int         // 0 for all
	To     string      // "" for the queue that each came from
	ToPath *Expression // optional, in place of To: where each message names its own destination
	Edits  Edits
	Rate   int // messages a second; 0 for no limit
	DryRun bool

	// Allow is optional. It is asked once about each destination, and its error keeps the messages for there.
	Allow func(queue string) error
}

// replay is one run of the command.
type replay struct {
	*selection
	ReplayOptions
	routes          routes
	allowed         map[string]error // Allow's answers
	decided, landed int
}

// Replay moves messages to another queue. It covers those that were there at its start.
func (t Tool) Replay(ctx context.Context, queue string, o ReplayOptions) error {
	routes, err := t.findRoutes(ctx, queue, o)
	if err != nil {
		return err
	}
	if err := t.refuseAbsentFields(ctx, queue, o.Filter); err != nil {
		return err
	}
	if err := t.refuseReservedHeaders(ctx, queue, o.Edits); err != nil {
		return err
	}
	edited := !o.Edits.IsEmpty()
	scan := messaging.ScanOptions{Queue: queue, Bodies: edited || routes.needBody(), Whole: edited}
	r := &replay{selection: t.selecting(scan, o.Filter), ReplayOptions: o, routes: routes, allowed: map[string]error{}}
	run := r.move
	if o.DryRun {
		run = r.preview
	}
	err = run(ctx)
	if err == nil || r.landed > 0 {
		r.emit(event.Replayed{Matched: r.matched, Replayed: r.landed, Kept: r.kept, Undecided: r.undecided})
	}
	if err == nil && r.matched == 0 && o.Filter.IsEmpty() {
		r.Say("%s has no ready message to replay.", queue)
	}
	return cmp.Or(err, r.leftError("replayed"))
}

func (r *replay) enough() bool { return r.Count > 0 && r.decided == r.Count }

// plan returns what to do with a message. One that cannot be replayed is reported, and gets no action.
func (r *replay) plan(m messaging.Stored) messaging.Action {
	to, err := r.routes.destination(m)
	if err == nil {
		err = r.checkAllowed(to)
	}
	action := messaging.Action{To: to}
	if err == nil && !r.Edits.IsEmpty() {
		action.Edited, err = r.edit(m, action.To)
	}
	if err != nil {
		r.keep(m, err)
		return messaging.Action{}
	}
	r.decided++
	return action
}

func (r *replay) checkAllowed(queue string) error {
	if r.Allow == nil || r.DryRun {
		return nil
	}
	if _, asked := r.allowed[queue]; !asked {
		r.allowed[queue] = r.Allow(queue)
	}
	return r.allowed[queue]
}

func (r *replay) edit(m messaging.Stored, to string) (*messaging.Content, error) {
	if m.Opaque != "" {
		return nil, fmt.Errorf("an edit would harm it: %s; it can be replayed unedited", m.Opaque)
	}
	edited, err := r.Edits.Apply(m.Content)
	if err != nil {
		return nil, err
	}
	return &edited, r.Broker.CheckSize(m.Edited(edited, to))
}

// confirmMove names the destinations in its question.
func (r *replay) confirmMove(ctx context.Context) error {
	const mostNamed = 5
	destinations := map[string]bool{}
	note := func(m messaging.Stored) {
		if to, err := r.routes.destination(m); err == nil {
			destinations[to] = true
		}
	}
	return r.confirm(ctx, r.Count, r.routes.needBody(), note, func(share string) string {
		question := "Replay " + share
		if len(destinations) > mostNamed && r.ToPath == nil { // A path may lead anywhere, so all of those are named.
			question += fmt.Sprintf(" to %d queues", len(destinations))
		} else if len(destinations) > 0 {
			question += " to " + strings.Join(slices.Sorted(maps.Keys(destinations)), ", ")
		}
		if !r.Edits.IsEmpty() {
			question += ", edited"
		}
		return question + "?"
	})
}

func (r *replay) move(ctx context.Context) error {
	if err := r.confirmMove(ctx); err != nil {
		return err
	}
	pace := rate.NewLimiter(rate.Inf, 1)
	transfer := messaging.Transfer{
		Decide: func(m messaging.Stored) (messaging.Action, error) {
			action := r.plan(m)
			if action.To == "" {
				return action, nil
			}
			return action, pace.Wait(ctx)
		},
		Done: func(m messaging.Stored, action messaging.Action, outcome messaging.Outcome) {
			r.landed++
			r.emit(event.MessageReplayed{
				Subject: m.Subject(), MessageID: cmp.Or(outcome.ID, event.Unknown), Replaces: m.ID, To: action.To,
				Edited: action.Edited != nil,
			})
		},
	}
	if r.Rate > 0 {
		const stepsASecond = 20 // smooth enough for a worker, and few enough for a disk
		transfer.Batch = max(1, r.Rate/stepsASecond)
		pace = rate.NewLimiter(rate.Limit(r.Rate), transfer.Batch)
	}
	return r.transfer(ctx, transfer, r.enough)
}

func (r *replay) preview(ctx context.Context) error {
	answers := map[string]error{} // the broker's, about each destination
	_, err := r.scan(ctx, func(m messaging.Stored) error {
		action := r.plan(m)
		if action.To == "" {
			return nil
		}
		if _, asked := answers[action.To]; !asked {
			_, answers[action.To] = r.askGate(ctx, action.To, messaging.Load{Messages: 1, Moved: true})
		}
		switch answer := answers[action.To]; {
		case isUnfit(answer):
			r.keep(m, answer)
		case answer != nil:
			return answer
		default:
			r.emit(r.dryRunOf(m, action))
		}
		if r.enough() {
			return messaging.ErrEnough
		}
		return nil
	})
	return err
}

func (r *replay) dryRunOf(m messaging.Stored, action messaging.Action) event.MessageDryRun {
	dry := event.MessageDryRun{Subject: m.Subject(), Replaces: m.ID, To: action.To}
	if r.Edits.changeHeaders() {
		dry.Headers, dry.Types = action.Edited.Headers, shownTypes(action.Edited.Form)
	}
	if r.Edits.changeBody() {
		dry.Body = event.BodyOf(action.Edited.Body)
	}
	return dry
}
