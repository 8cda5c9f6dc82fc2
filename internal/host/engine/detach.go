package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

// Detach starts the home's broker in a process of its own, and returns once it serves.
func Detach(ctx context.Context, h home.Home, o Options) (event.Event, error) {
	if Running(h) {
		return event.Event{}, errAlreadyRunning
	}
	self, err := os.Executable()
	if err != nil {
		return event.Event{}, err
	}
	if err := home.MakeDir(string(h)); err != nil {
		return event.Event{}, err
	}
	stderr, err := os.Create(h.Path("broker-errors.txt"))
	if err != nil {
		return event.Event{}, fmt.Errorf("The lab home cannot be written (%w). Check LAB_HOME.", err)
	}
	defer stderr.Close()
	owner := exec.Command(self, o.arguments()...)
	owner.Stderr = stderr
	proc.Detach(owner)
	if err := owner.Start(); err != nil {
		return event.Event{}, fmt.Errorf("The broker's process cannot be started (%w). Try without --detach.", err)
	}
	ended := make(chan struct{})
	go func() {
		_ = owner.Wait() // Its exit code and its stderr say why.
		close(ended)
	}()
	for {
		select {
		case <-ended:
			message, _ := os.ReadFile(stderr.Name())
			return event.Event{}, exit.Errorf(max(exit.Failure, exit.Code(owner.ProcessState.ExitCode())), "%s",
				strings.TrimSpace(string(message)))
		default:
		}
		switch state, record, err := ask(ctx, h, verbStatus); {
		case err == nil && record.PID != owner.Process.Pid:
			// Another start won. Left waiting for the lock, ours would take over at the next stop.
			_ = owner.Process.Kill()
			<-ended
			return event.Event{}, errAlreadyRunning
		case err == nil && state == stateReady:
			return readyEvent(record), nil
		}
		if err := pause(ctx); err != nil {
			return event.Event{}, errors.Join(err, owner.Process.Kill())
		}
	}
}

func (o Options) arguments() []string {
	arguments := []string{"broker", "start", "--engine=" + o.Engine, "--from=" + o.Install.From}
	if o.Port != LastPort {
		arguments = append(arguments, "--port="+strconv.Itoa(o.Port))
	}
	return arguments
}
