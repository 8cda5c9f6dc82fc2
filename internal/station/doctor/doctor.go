// Package doctor checks the machine, and measures what a broker really does with an order that fails.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"acklab/internal/driver"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

type result string

const (
	ok      result = "ok"
	warn    result = "warn"
	fail    result = "fail"
	unknown result = event.Unknown
)

// Exam is one run of the doctor.
type Exam struct {
	Home    home.Home
	Prefix  string
	Engine  driver.Driver // that this machine is to run
	Connect messaging.Connect
	Emit    event.Sink
	Say     func(format string, args ...any)

	tally map[result]int
}

// Run reports every check, then their sum. Its error carries only the exit code, unless it was interrupted.
func (e *Exam) Run(ctx context.Context) error {
	e.tally = map[result]int{}
	if err := e.checkMachine(ctx); err != nil {
		return err
	}
	code := e.checkBroker(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	e.Emit(event.Of(event.Doctor{OK: e.tally[ok], Warn: e.tally[warn], Failed: e.tally[fail], Unknown: e.tally[unknown]}))
	if code == exit.OK && e.tally[fail] > 0 {
		code = exit.Failure
	}
	if code != exit.OK {
		return exit.Silently(code)
	}
	return nil
}

// report prints one check, and its advice if it has any. What it measured comes as keys and values.
func (e *Exam) report(name string, r result, advice string, fields ...any) {
	e.tally[r]++
	check := event.Check{Name: name, Result: string(r)}
	for pair := range slices.Chunk(fields, 2) {
		check.Measured = append(check.Measured, event.Field{Key: fmt.Sprint(pair[0]), Value: pair[1]})
	}
	e.Emit(event.Of(check))
	if advice != "" {
		e.Say("%s: %s", name, advice)
	}
}

// checkBroker returns the exit code of a broker that cannot be reached.
func (e *Exam) checkBroker(ctx context.Context) exit.Code {
	broker, err := e.Connect(ctx)
	if err != nil {
		if ctx.Err() == nil {
			e.report("broker", fail, err.Error())
		}
		return exit.CodeOf(err)
	}
	defer broker.Close()
	lanes, err := e.ownLanes(ctx, broker)
	switch {
	case errors.Is(err, messaging.ErrCannotManage):
		e.report("broker", ok, "Your login lacks the manage permission, so the rest cannot be measured. "+
			"Ask your instructor to run `lab doctor`.", "server", broker.Server(), "manage", false)
		for _, name := range append(probeChecks(), "lanes") {
			e.report(name, unknown, "")
		}
	case err == nil:
		e.report("broker", ok, "", "server", broker.Server(), "manage", true)
		e.runProbe(ctx)
		e.checkLanes(ctx, broker, lanes)
	case ctx.Err() == nil:
		e.report("broker", fail, brokerTrouble(err), "server", broker.Server())
	}
	return exit.OK
}
