// Package engine starts and stops the broker of a lab home. The process that runs
// `broker start` is its owner: it holds the home's lock, and takes commands on a control socket.
package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/trace"
	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/platform/exit"
)

// LastPort asks for the port that the home used last.
const LastPort = -1

// Options say how to start a broker.
type Options struct {
	Engine  string // "" for what the home last ran
	Port    int    // 0 for any free one
	Install driver.Install
	Naming  policy.Naming // of the queues that the built-in broker is to hold
}

// Serve runs the home's broker until it is stopped, or ctx ends.
func Serve(ctx context.Context, h home.Home, o Options, emit event.Sink) error {
	unlock, err := lockHome(ctx, h)
	if err != nil {
		return err
	}
	defer unlock()
	record, err := h.Broker()
	if err != nil {
		return err
	}
	if record.Password == "" {
		record.User, record.Password = "lab", strings.ToLower(rand.Text())
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	control, err := listenForControl(record.Password, end)
	if err != nil {
		return err
	}
	defer control.Close()
	record.Control, record.PID, record.Starting = control.port(), os.Getpid(), true
	if err := h.SaveBroker(record); err != nil {
		return err
	}
	pidLock := pidLockOf(h)
	if err := pidLock.Lock(); err != nil {
		return fmt.Errorf("The lab home cannot be locked (%w). Check LAB_HOME, and that folder's permissions.", err)
	}
	defer pidLock.Close()
	log, err := event.OpenLog(h.BrokerLog(), event.LogStart{})
	if err != nil {
		return fmt.Errorf("The broker's log cannot be written (%w). Free some disk space, or check LAB_HOME.", err)
	}
	defer log.Close()
	witness := &trace.Writer{Dir: h.Trace(), QueuePrefix: o.Naming.Prefix(), Queue: os.Getenv(trace.QueueVariable)}
	defer witness.Close()
	report := func(e event.Event) {
		if e.Is(event.DeadLetter{}) {
			witness.Add(trace.OfDeadLetter(e))
		}
		_ = log.Append(e) // A full disk must not stop a broker whose queues can still be drained.
		emit(e)
	}

	running, err := start(ctx, h, &record, o, report, witness.Add)
	if err != nil {
		return err
	}
	if err := h.SaveBroker(record); err != nil {
		return errors.Join(err, running.Stop())
	}
	report(readyEvent(record))
	control.ready.Store(true)
	return supervise(ctx, running, record.Engine, report)
}

func readyEvent(record home.Broker) event.Event {
	return event.Of(event.BrokerReady{Engine: record.Engine, URL: record.Endpoint().String()})
}

func start(
	ctx context.Context, h home.Home, record *home.Broker, o Options, report event.Sink, witness trace.Sink,
) (driver.Running, error) {
	record.Engine = cmp.Or(o.Engine, Last(h))
	port, err := choosePort(ctx, record, o.Port)
	if err != nil {
		return nil, err
	}
	dir := dataDir(h, record.Engine)
	if err := home.MakeDir(dir); err != nil {
		return nil, err
	}
	chosen := driver.Named(record.Engine)
	if chosen.Launch == nil {
		return nil, fmt.Errorf("This home last ran %q, which this lab does not have. Give --engine.", record.Engine)
	}
	running, err := chosen.Launch(ctx, driver.Launch{
		Dir: dir, Port: port, User: record.User, Password: record.Password,
		Naming: o.Naming, Install: o.Install, Events: report, Trace: witness,
	})
	if err != nil {
		return nil, err
	}
	record.Port, record.Starting = running.Port(), false
	return running, nil
}

func dataDir(h home.Home, engine string) string { return h.Path(engine) }

func supervise(ctx context.Context, running driver.Running, engine string, report event.Sink) error {
	select {
	case err := <-running.Done():
		report(event.Of(event.BrokerCrashed{Engine: engine}))
		return err
	case <-ctx.Done():
	}
	cause := context.Cause(ctx)
	if errors.Is(cause, errCrashRequested) {
		running.Kill()
		report(event.Of(event.BrokerCrashed{Engine: engine}))
		return exit.Silently(exit.Crash)
	}
	if err := running.Stop(); err != nil {
		return err
	}
	report(event.Of(event.BrokerStopped{Engine: engine}))
	if errors.Is(cause, errStopRequested) {
		return nil
	}
	return ctx.Err()
}

// Reset deletes every namespace: both engines' data, the evidence and the ledgers.
func Reset(ctx context.Context, h home.Home) error {
	unlock, err := lockHome(ctx, h)
	if err != nil {
		return err
	}
	defer unlock()
	paths := []string{h.Namespaces(), h.BrokerLog(), h.Trace()}
	for _, engine := range driver.Names() {
		paths = append(paths, dataDir(h, engine))
	}
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			return fmt.Errorf("The reset is incomplete (%w). End every running lab command, then run it again.", err)
		}
	}
	return nil
}
