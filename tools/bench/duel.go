package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"

	artemisengine "acklab/internal/driver/artemis/launcher"
	"acklab/internal/messaging"
	"acklab/internal/remote"
	"acklab/internal/shop/order"
)

const (
	labClient     = "lab"
	artemisClient = "artemis"
)

var duelLane = order.Lane{Namespace: "bench", Scenario: order.Acknowledgement}

// duel is one Artemis, and one queue on it, that both lab and Artemis's own client can reach.
type duel struct {
	*broker
	endpoint remote.Endpoint
	script   string // Artemis's launcher
}

// startDuel starts lab's own Artemis.
func (r *rig) startDuel(ctx context.Context) (*duel, error) {
	b, err := r.start(ctx, artemis)
	if err != nil {
		return nil, err
	}
	d, err := duelOn(b)
	if err != nil {
		return nil, err
	}
	return d, d.reset(ctx)
}

func duelOn(b *broker) (d *duel, err error) {
	home, installed := artemisengine.Installed()
	if !installed {
		return nil, errors.New("Artemis is not installed")
	}
	d = &duel{broker: b, script: filepath.Join(home, "bin", "artemis")}
	if runtime.GOOS == "windows" {
		d.script += ".cmd"
	}
	d.endpoint, err = d.box.Endpoint()
	return d, err
}

// reset leaves the queue provisioned and empty.
func (d *duel) reset(ctx context.Context) error {
	admin, err := order.Connect(ctx, d.endpoint)
	if err != nil {
		return err
	}
	defer admin.Close()
	if err := order.Remove(ctx, admin, duelLane.Namespace); err != nil {
		return err
	}
	return messaging.Prepare(ctx, admin, duelLane.Queue(order.Orders))
}

func (d *duel) lab(verb string, count int, flags ...string) []string {
	return append([]string{
		d.box.Binary, duelLane.Scenario, verb, "--namespace", duelLane.Namespace.Name(), "--count", strconv.Itoa(count),
	}, flags...)
}

func (d *duel) jmsURL() string { return artemisengine.JMSURL(d.endpoint.Host) }

func (d *duel) artemis(verb string, count int, flags ...string) []string {
	return d.artemisOn(duelLane.Queue(order.Orders), verb, count, flags...)
}

func (d *duel) artemisOn(queue, verb string, count int, flags ...string) []string {
	return append([]string{
		d.script, verb, "--silent", "--url", d.jmsURL(), "--user", d.endpoint.User, "--password", d.endpoint.Password,
		"--destination", "queue://" + queue, "--message-count", strconv.Itoa(count),
	}, flags...)
}

// producer sends persistent text messages, each with the body of an order.
func (d *duel) producer(count int, flags ...string) []string {
	body := messaging.NewMessage(order.New("0123ABCD-1000", 1000, order.Standard)).Body
	return d.artemis("producer", count, append(flags, "--message", string(body))...)
}

// run meters a command, and then asks the broker: Artemis's client exits with 0 even when its work failed.
func (d *duel) run(ctx context.Context, command []string, wantQueued int) (cost, error) {
	c, err := meter(ctx, d.box, command)
	if err != nil {
		return c, err
	}
	admin, err := order.Connect(ctx, d.endpoint)
	if err != nil {
		return c, err
	}
	defer admin.Close()
	stats, err := admin.Stats(ctx, duelLane.Queue(order.Orders))
	if err == nil && stats.Total() != wantQueued {
		err = fmt.Errorf("%s left %d messages queued, not %d", command[:3], stats.Total(), wantQueued)
	}
	return c, err
}
