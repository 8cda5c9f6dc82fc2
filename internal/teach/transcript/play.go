package transcript

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/teach/worksheet"
)

// play is one replay under way.
type play struct {
	Runner
	box        *sandbox.Sandbox
	prefix     string
	beside     string // the transcript's folder
	names      Names
	reserved   map[string]bool
	updates    map[*worksheet.Command][]string
	background []func(context.Context) error // each finishes a command that ended in &
	commands   int
	hasOwn     bool // a broker of its own has been started, beside the shared one
}

func (p *play) all(ctx context.Context, parts []worksheet.Part) error {
	for _, part := range parts {
		if part.Block == nil || part.Block.NoRun {
			if p.Prose != nil {
				p.Prose(part)
			}
			continue
		}
		for _, command := range part.Block.Commands {
			if err := p.one(ctx, command); err != nil {
				return err
			}
		}
	}
	return p.wait(ctx)
}

func (p *play) wait(ctx context.Context) error {
	waiting := p.background
	p.background = nil
	for _, finish := range waiting {
		if err := finish(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *play) one(ctx context.Context, command *worksheet.Command) error {
	if command.Wait {
		return p.wait(ctx)
	}
	if p.Shared != nil && command.WhenShared == worksheet.SkipShared {
		return nil
	}
	env, err := p.brokerFor(ctx, command)
	if err != nil {
		return &worksheet.Error{Line: command.Line, Message: err.Error()}
	}
	if p.Before != nil {
		if err := p.Before(ctx, command); err != nil {
			return err
		}
	}
	p.commands++
	args := p.withPrefix(p.names.fill(command.Args))
	dir, err := p.folderFor(command, args)
	began := time.Now()
	var process *sandbox.Process
	if err == nil {
		process, err = p.box.Start(sandbox.Command{Args: args, Env: env, Dir: dir, Watch: p.Output})
	}
	if err != nil {
		return &worksheet.Error{Line: command.Line, Message: err.Error()}
	}
	finish := func(ctx context.Context) error {
		err := p.finish(ctx, command, process)
		if p.After != nil {
			p.After(command, time.Since(began))
		}
		return err
	}
	// What follows a `broker start &` needs the broker all the same.
	if command.Background && !command.Is("broker", "start") {
		p.background = append(p.background, finish)
		return nil
	}
	return finish(ctx)
}

// brokerFor returns the variables that turn a command from the shared broker to the sandbox's own, if it needs that.
func (p *play) brokerFor(ctx context.Context, command *worksheet.Command) ([]string, error) {
	if p.Shared == nil || command.WhenShared != worksheet.OnOwn {
		return nil, nil
	}
	env := []string{"LAB_BROKER=", "LAB_CA_FILE=", "LAB_ENGINE=" + driver.Default().Name}
	started := p.hasOwn || command.Is("broker", "start")
	p.hasOwn = true
	if started {
		return env, nil
	}
	owner, err := p.box.Start(sandbox.Command{Args: []string{"broker", "start"}, Env: env})
	if err == nil && !owner.WaitFor(ctx, event.NameOf(event.BrokerReady{})) {
		err = errors.Join(ctx.Err(), owner.Wait(ctx).Err())
	}
	return env, err
}

func (p *play) finish(ctx context.Context, command *worksheet.Command, process *sandbox.Process) error {
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	var result sandbox.Result
	if _, detached := command.Flag("--detach"); command.Is("broker", "start") && !detached &&
		process.WaitFor(ctx, event.NameOf(event.BrokerReady{})) {
		result = process.SoFar()
		result.Events = result.Events[:slices.IndexFunc(result.Events, func(e event.Event) bool {
			return e.Is(event.BrokerReady{})
		})+1]
	} else if result = process.Wait(ctx); errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &worksheet.Error{Line: command.Line, Message: fmt.Sprintf(
			"`lab %s` was still running after %v, and was ended. Give it a --count, or raise the run's --timeout.",
			command.Text, p.Timeout)}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return p.judge(command, result)
}

func (p *play) judge(command *worksheet.Command, result sandbox.Result) error {
	seen := p.withoutPrefix(result.Events)
	mismatch := Match(command, seen, p.names)
	if mismatch == nil && result.Code != exit.Code(command.Code) {
		mismatch = &Mismatch{
			Line: command.Line, Expected: fmt.Sprintf("[%d]", command.Code), Seen: fmt.Sprintf("[%d]", result.Code),
			Why: "The exit code is another.",
		}
	}
	switch {
	case mismatch == nil:
		return nil
	case p.Update:
		p.updates[command] = transcribe(command, seen, result.Code, p.names, p.reserved)
		return nil
	}
	lines := slices.Concat(result.Lines[max(0, len(result.Lines)-30):], slices.Collect(strings.Lines(result.Stderr)))
	for i, line := range lines {
		lines[i] = "    " + strings.TrimSpace(line) + "\n"
	}
	return fmt.Errorf("%w\n  from `lab %s`, which printed:\n%s    [%d]",
		mismatch, command.Text, strings.Join(lines, ""), result.Code)
}

// withPrefix gives the lab's queues, where a command names them in full, the names that they have in this run.
func (p *play) withPrefix(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		value := strings.TrimPrefix(arg, "--to=")
		if lane, target, ours := order.ParseQueue(value); ours && p.prefix != "" && lane.Namespace.Prefix() == "" {
			lane.Namespace = order.Namespace(p.prefix+order.PrefixSeparator) + lane.Namespace
			args[i] = strings.TrimSuffix(arg, value) + lane.Queue(target)
		}
	}
	return args
}

// withoutPrefix gives queues the names that they have on a throwaway broker, as the file expects.
func (p *play) withoutPrefix(events []event.Event) []event.Event {
	if p.prefix == "" {
		return events
	}
	for _, e := range events {
		for i, field := range e.Fields {
			e.Fields[i].Value = strings.ReplaceAll(fmt.Sprint(field.Value), p.prefix+order.PrefixSeparator, "")
		}
	}
	return events
}
