package engine

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/platform/exit"
	"acklab/internal/remote"
)

// The control socket takes one line, "PASSWORD VERB", and answers with the state.
// It stands in for SIGTERM, which Windows lacks.
const (
	verbStatus = "status"
	verbStop   = "stop"
	verbCrash  = "crash"

	stateStarting = "starting"
	stateReady    = "ready"

	controlTimeout = 5 * time.Second
)

var (
	errStopRequested  = errors.New("stop requested")
	errCrashRequested = errors.New("crash requested")
	errNoAnswer       = errors.New("The broker's process does not answer")
)

type controlSocket struct {
	net.Listener
	ready atomic.Bool
}

func listenForControl(password string, end context.CancelCauseFunc) (*controlSocket, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("No loopback port can be opened (%w). Check this machine's firewall.", err)
	}
	control := &controlSocket{Listener: listener}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go control.handle(conn, password, end)
		}
	}()
	return control, nil
}

func (c *controlSocket) port() int { return c.Addr().(*net.TCPAddr).Port }

func (c *controlSocket) handle(conn net.Conn, password string, end context.CancelCauseFunc) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(controlTimeout))
	var given, verb string
	if _, err := fmt.Fscanln(io.LimitReader(conn, 256), &given, &verb); err != nil ||
		subtle.ConstantTimeCompare([]byte(given), []byte(password)) != 1 {
		return
	}
	state := stateStarting
	if c.ready.Load() {
		state = stateReady
	}
	_, _ = fmt.Fprintln(conn, state)
	switch verb {
	case verbStop:
		end(errStopRequested)
	case verbCrash:
		end(errCrashRequested)
	}
}

// ErrNotRunning means that no process owns the home's broker.
var ErrNotRunning = exit.Errorf(exit.NoBroker,
	"This lab home's broker is not running. Start it with `lab broker start`.")

// ask sends one verb to the owner. It retries, since the owner may still be opening its socket.
func ask(ctx context.Context, h home.Home, verb string) (state string, record home.Broker, err error) {
	for end := time.Now().Add(controlTimeout); Running(h); {
		if record, err = h.Broker(); err == nil {
			state, err = exchange(record, verb)
		}
		if err == nil {
			if verb == verbStatus {
				record, err = h.Broker() // The record has its final port only once the owner says ready.
			}
			return state, record, err
		}
		if time.Now().After(end) {
			return "", record, fmt.Errorf("%w (%w). It may be suspended: resume it, or end it with `lab broker stop --crash`.",
				errNoAnswer, err)
		}
		if err := pause(ctx); err != nil {
			return "", record, err
		}
	}
	return "", record, ErrNotRunning
}

func exchange(record home.Broker, verb string) (state string, err error) {
	conn, err := net.DialTimeout("tcp", remote.Loopback(record.Control, "", "").Host, controlTimeout)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(controlTimeout))
	if _, err = fmt.Fprintln(conn, record.Password, verb); err == nil {
		_, err = fmt.Fscanln(conn, &state)
	}
	return state, err
}

func pause(ctx context.Context) error {
	select {
	case <-time.After(5 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Status describes the home's broker, or returns ErrNotRunning.
func Status(ctx context.Context, h home.Home) (event.Event, error) {
	state, record, err := ask(ctx, h, verbStatus)
	status := event.BrokerStatus{State: state, Home: string(h)}
	if state == stateReady {
		status.Engine, status.URL = record.Engine, record.Endpoint().String()
	}
	return event.Of(status), err
}

// Stop ends the home's broker, cleanly or not, and waits until it is gone.
func Stop(ctx context.Context, h home.Home, crash bool) (event.Event, error) {
	verb := verbStop
	if crash {
		verb = verbCrash
	}
	_, record, err := ask(ctx, h, verb)
	if crash && errors.Is(err, errNoAnswer) {
		err = killOwner(h, record)
	}
	for end := time.Now().Add(time.Minute); err == nil && stillOwns(h, record); err = pause(ctx) {
		if time.Now().After(end) {
			return event.Event{}, fmt.Errorf(
				"The broker is still running after a minute. End its process, %d, in your task manager.", record.PID)
		}
	}
	if crash {
		return event.Of(event.BrokerCrashed{Engine: record.Engine}), err
	}
	return event.Of(event.BrokerStopped{Engine: record.Engine}), err
}

// stillOwns is false once that owner is gone, even if another has started since.
func stillOwns(h home.Home, owner home.Broker) bool {
	now, err := h.Broker()
	return Running(h) && (err != nil || now.PID == owner.PID)
}

// killOwner ends an owner that does not answer on its control socket. Its Artemis then halts by itself.
func killOwner(h home.Home, owner home.Broker) error {
	if owner.PID <= 0 || !isHeld(pidLockOf(h)) || !stillOwns(h, owner) {
		return fmt.Errorf("%w, and its ID is not on record. "+
			"Press Ctrl-C in its terminal, or end `lab broker start` in your task manager.", errNoAnswer)
	}
	process, err := os.FindProcess(owner.PID)
	if err == nil {
		err = process.Kill()
	}
	if err != nil {
		return fmt.Errorf("The broker's process, %d, cannot be ended (%w). End it in your task manager.", owner.PID, err)
	}
	if log, err := event.OpenLog(h.BrokerLog(), event.LogStart{}); err == nil {
		defer log.Close()
		// The kill succeeded, even if it cannot be logged.
		_ = log.Append(event.Of(event.BrokerCrashed{Engine: owner.Engine}))
	}
	return nil
}
