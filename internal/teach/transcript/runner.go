// Package transcript replays a Markdown file's console blocks as real lab processes, and compares what they print.
package transcript

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"acklab/internal/host/sandbox"
	"acklab/internal/remote"
	"acklab/internal/shop/order"
	"acklab/internal/teach/worksheet"
)

// Runner replays transcripts, each in a sandbox of its own.
type Runner struct {
	Binary  string
	Engine  string
	Shared  *remote.Endpoint // a broker to use, under a fresh prefix, instead of a throwaway one
	Prefix  string           // with Shared: a provisioned one to use instead, which needs no manage permission, and stays
	Env     []string
	Dir     string        // where the commands run; "" for the caller's folder
	Timeout time.Duration // for each command
	Update  bool          // write what was seen into the file, instead of failing

	Before func(context.Context, *worksheet.Command) error // optional; may pause
	After  func(*worksheet.Command, time.Duration)         // optional; sees how long each command took
	Prose  func(worksheet.Part)                            // optional; sees all but the blocks that run
	Output func(line string)                               // optional; sees what the commands print
}

// Outcome is how one replay went.
type Outcome struct {
	Label    string
	Commands int
	Updated  int
	Duration time.Duration
	Skipped  string // why it did not run
	Lacking  bool   // the reason is one of its needs
	Failure  error
}

// Run replays one transcript. The error is for what keeps any transcript from running.
func (r Runner) Run(ctx context.Context, source Source) (outcome Outcome, err error) {
	outcome = Outcome{Label: source.Label}
	outcome.Skipped = r.reasonToSkip(source)
	if outcome.Skipped != "" {
		return outcome, nil
	}
	outcome.Skipped = r.unmetNeed(ctx, source.Needs)
	if outcome.Skipped != "" {
		outcome.Lacking = true
		return outcome, ctx.Err()
	}
	began := time.Now()
	p := &play{
		Runner: r, beside: source.Dir, names: Names{}, updates: map[*worksheet.Command][]string{}, reserved: namesIn(source),
	}
	closeStage, err := p.open(ctx, source)
	if err != nil {
		return outcome, err
	}
	defer func() { err = errors.Join(err, closeStage()) }()
	failure := p.all(ctx, source.Parts)
	outcome.Commands, outcome.Duration = p.commands, time.Since(began)
	switch {
	case ctx.Err() != nil:
		return outcome, ctx.Err()
	case failure != nil:
		outcome.Failure = fmt.Errorf("%s:%w", source.Label, failure)
	case len(p.updates) > 0:
		if err := source.save(p.updates); err != nil {
			return outcome, err
		}
		outcome.Updated = len(p.updates)
	}
	return outcome, nil
}

func (r Runner) reasonToSkip(source Source) string {
	if !source.runnable() {
		return "it has nothing to run"
	}
	if r.Shared == nil {
		return ""
	}
	if !slices.ContainsFunc(source.Commands(), func(c *worksheet.Command) bool {
		return c.WhenShared != worksheet.SkipShared && !c.Wait
	}) {
		return "it has nothing to run on a shared broker"
	}
	for _, command := range source.Commands() {
		if command.WhenShared != worksheet.OnShared {
			continue
		}
		if command.ChangesGlobalPolicy() {
			return fmt.Sprintf("line %d sets the policy of the whole broker", command.Line)
		}
		if command.Is("broker") {
			return fmt.Sprintf("line %d controls the broker", command.Line)
		}
	}
	return ""
}

func namesIn(source Source) map[string]bool {
	names := map[string]bool{}
	for _, command := range source.Commands() {
		for _, expected := range command.Expected {
			for _, mention := range mentionPattern.FindAllString(expected.Text, -1) {
				names[mention] = true
			}
		}
	}
	return names
}

// open makes the sandbox and sees to its broker.
func (p *play) open(ctx context.Context, source Source) (closeStage func() error, err error) {
	settings := append([]string{"LAB_ENGINE=" + p.Engine}, p.Env...)
	if p.Shared != nil {
		p.prefix = p.Prefix
		if p.prefix == "" {
			if p.prefix, err = p.freshPrefix(ctx); err != nil {
				return nil, err
			}
		}
		settings = append(settings, "LAB_BROKER="+p.Shared.URLWithLogin(), "LAB_PREFIX="+p.prefix)
	}
	if p.box, err = sandbox.New(p.Binary, settings...); err != nil {
		return nil, err
	}
	if p.Shared != nil && p.Prefix != "" {
		return p.box.Close, nil
	} else if p.Shared != nil {
		return func() error { return errors.Join(p.box.Close(), p.removeNamespaces()) }, nil
	}
	// A file whose first word to the broker is "start" wants to see it start.
	commands := source.Commands()
	first := slices.IndexFunc(commands, func(c *worksheet.Command) bool {
		return c.Is("broker", "start") || c.Is("broker", "stop") || c.Is("broker", "reset")
	})
	if first < 0 || !commands[first].Is("broker", "start") {
		if err := p.box.StartBroker(ctx); err != nil {
			return nil, errors.Join(err, p.box.Close())
		}
	}
	return p.box.Close, nil
}

// freshPrefix checks for the manage permission, which making its queues needs.
func (p *play) freshPrefix(ctx context.Context) (string, error) {
	broker, err := order.Connect(ctx, *p.Shared)
	if err != nil {
		return "", err
	}
	defer broker.Close()
	_, err = broker.Overrides(ctx, order.Naming.Main)
	return "run-" + strings.ToLower(rand.Text()[:10]), err
}

// removeNamespaces takes this run's queues off a shared broker, also after Ctrl-C.
func (p *play) removeNamespaces() error {
	ctx := context.Background()
	broker, err := order.Connect(ctx, *p.Shared)
	if err != nil {
		return err
	}
	defer broker.Close()
	queues, err := order.QueuesOf(ctx, broker, p.prefix)
	removed := map[order.Namespace]bool{}
	for queue := range queues {
		if lane, _, _ := order.ParseQueue(queue); err == nil && !removed[lane.Namespace] {
			removed[lane.Namespace], err = true, order.RemoveListed(ctx, broker, lane.Namespace, queues)
		}
	}
	return err
}
