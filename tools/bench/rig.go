package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"acklab/internal/event"
	"acklab/internal/host/sandbox"
)

const (
	builtin = "builtin"
	artemis = "artemis"
)

// rig is what the measurements share: the binary, the sizes and the running brokers.
type rig struct {
	sizes
	engines []string
	dir     string // on the same disk as the brokers' data
	binary  string
	brokers []*broker
}

// broker is one engine as `lab broker start` runs it, in a new lab home.
type broker struct {
	box     *sandbox.Sandbox
	owner   *sandbox.Process
	startup time.Duration // from the process's start to BROKER_READY
}

// prepare builds lab and installs Artemis, so that no measurement pays for either.
func (r *rig) prepare(ctx context.Context, dir string) error {
	r.dir, r.binary = dir, filepath.Join(dir, "lab.exe")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", r.binary, "acklab/cmd/lab").CombinedOutput(); err != nil {
		return fmt.Errorf("lab does not build (%w):\n%s", err, out)
	}
	if !slices.Contains(r.engines, artemis) {
		return nil
	}
	box, err := sandbox.New(r.binary)
	if err != nil {
		return err
	}
	result, err := box.Run(ctx, sandbox.Command{Args: []string{"broker", "install"}})
	return errors.Join(err, result.Err(), box.Close())
}

// start runs a broker until closeBrokers, which follows every measurement.
func (r *rig) start(ctx context.Context, engine string) (*broker, error) {
	box, err := sandbox.New(r.binary, "LAB_ENGINE="+engine)
	if err != nil {
		return nil, err
	}
	b := &broker{box: box}
	r.brokers = append(r.brokers, b)
	began := time.Now()
	if b.owner, err = box.Start(sandbox.Command{Args: []string{"broker", "start"}}); err != nil {
		return nil, err
	}
	ready := event.NameOf(event.BrokerReady{})
	if !b.owner.WaitFor(ctx, ready) {
		return nil, errors.Join(fmt.Errorf("%s did not start", engine), b.owner.Wait(ctx).Err())
	}
	b.startup = b.owner.SoFar().Named(ready)[0].Time.Sub(began)
	return b, nil
}

func (r *rig) startEach(ctx context.Context) (map[string]*broker, error) {
	brokers := map[string]*broker{}
	for _, engine := range r.engines {
		b, err := r.start(ctx, engine)
		if err != nil {
			return nil, err
		}
		brokers[engine] = b
	}
	return brokers, nil
}

func (r *rig) closeBrokers() (err error) {
	for _, b := range r.brokers {
		err = errors.Join(err, b.box.Close())
	}
	r.brokers = nil
	return err
}

// sample has the engines take turns, so that a busy spell on the machine slows both.
func (r *rig) sample(take func(engine string) (float64, error)) (map[string]series, error) {
	taken := map[string]series{}
	for range r.samples {
		for _, engine := range r.engines {
			value, err := take(engine)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", engine, err)
			}
			taken[engine] = append(taken[engine], value)
		}
	}
	return taken, nil
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
