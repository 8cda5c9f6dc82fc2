// Package sandbox runs real lab processes in a throwaway lab home, for
// transcripts, demos, checks and the end-to-end tests.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"acklab/internal/broker/trace"
	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/host/engine"
	"acklab/internal/platform/scratch"
	"acklab/internal/remote"
)

// Sandbox is a lab home that disappears, with its processes, on Close.
type Sandbox struct {
	Binary string
	Home   home.Home

	env   []string
	space *scratch.Space // Its lock is the lifeline.

	mu        sync.Mutex
	processes map[*Process]struct{}
}

// New makes an empty lab home whose broker, once started, takes a free port.
// settings are variables such as LAB_ENGINE=artemis.
func New(binary string, settings ...string) (*Sandbox, error) {
	return NewWith(os.Environ(), binary, settings...)
}

// NewWith is New for processes that inherit only these variables.
func NewWith(inherited []string, binary string, settings ...string) (*Sandbox, error) {
	space, err := scratch.Folder()
	if err != nil {
		return nil, fmt.Errorf("No throwaway lab home can be made (%w). Free some space in the temporary folder.", err)
	}
	s := &Sandbox{Binary: binary, Home: home.Home(space.Path), space: space, processes: map[*Process]struct{}{}}
	s.env = slices.Concat(slices.DeleteFunc(inherited, isUserSetting),
		[]string{"LAB_HOME=" + space.Path, lifelineVariable + "=" + space.LockPath()}, settings)
	// With port 0 on record, no command can fall back on the user's own broker.
	if err := s.Home.SaveBroker(home.Broker{AnyPort: true}); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// isUserSetting picks out the user's own settings, which must not steer a sandbox.
func isUserSetting(variable string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	return slices.Contains([]string{
		"LAB_HOME", "LAB_BROKER", "LAB_CA_FILE", "LAB_ENGINE", "LAB_NAMESPACE", "LAB_PREFIX", "LAB_COURSE", "LAB_DRAW",
		lifelineVariable, trace.QueueVariable,
	}, name)
}

// StartBroker starts the home's broker, and returns once it serves.
func (s *Sandbox) StartBroker(ctx context.Context) error {
	owner, err := s.Start(Command{Args: []string{"broker", "start"}})
	if err != nil {
		return err
	}
	if !owner.WaitFor(ctx, event.NameOf(event.BrokerReady{})) {
		return errors.Join(ctx.Err(), owner.Wait(ctx).Err())
	}
	return nil
}

// RestartBroker stops it in good order, and starts it again, perhaps on another port.
func (s *Sandbox) RestartBroker(ctx context.Context) error {
	if _, err := engine.Stop(ctx, s.Home, false); err != nil {
		return err
	}
	return s.StartBroker(ctx)
}

// Endpoint is where the home's broker listens, with its login.
func (s *Sandbox) Endpoint() (remote.Endpoint, error) {
	record, err := s.Home.Broker()
	return record.Endpoint(), err
}

// Run runs one lab command to its end, or kills it when ctx ends.
func (s *Sandbox) Run(ctx context.Context, command Command) (Result, error) {
	process, err := s.Start(command)
	if err != nil {
		return Result{}, err
	}
	return process.Wait(ctx), ctx.Err()
}

// Close ends the broker and every other process, and deletes the home.
func (s *Sandbox) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_, err := engine.Stop(ctx, s.Home, true) // Its data is about to go, so there is nothing to save.
	if errors.Is(err, engine.ErrNotRunning) {
		err = nil
	}
	s.mu.Lock()
	running := s.processes
	s.processes = nil
	s.mu.Unlock()
	for process := range running {
		process.Kill()
	}
	return errors.Join(err, s.space.Remove())
}
