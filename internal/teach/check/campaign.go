package check

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proxy"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/httpshop"
	"acklab/internal/shop/order"
)

// Campaign says what a worker is held to.
type Campaign struct {
	Worker
	Promise Promise
	Body    []byte // optional: the message to send, with BodyPlaceholder for the business ID
	Effects string // optional: a shell command that lists the effects of a worker that calls no shop
	Fresh   bool   // the worker's memory outlives the check, so no run may repeat another's business IDs
}

// BodyPlaceholder stands for the business ID in a Campaign's Body.
const BodyPlaceholder = "{businessId}"

// faultAttempts leaves room for the campaign's own faults, which also charge whatever the worker has prefetched.
const faultAttempts = 10

// campaign is one rolling run: the worker is started once, and again after each kill.
type campaign struct {
	Campaign
	stage
	planner *planner
	shop    *httpshop.Shop
	link    *proxy.Proxy
	process process
	output  tail
	watch   supervision
	catchUp func() // with the broker's trace

	mu       sync.Mutex // guards what follows against the shop's and the proxy's goroutines
	sent     []*sentOrder
	armed    *wave
	faults   int // so far, the worker's own exits included
	recorder *evidence.Recorder
	show     event.Sink // nil unless the wave is being watched
}

type sentOrder struct {
	*planned
	faultsBefore int
	failed       bool // an earlier wave has reported it
}

// RunCampaign returns the trials' outcomes in order. It stops after a clean run that fails, or once the worker is stuck.
func RunCampaign(ctx context.Context, o Options, against Campaign) (outcomes []Outcome, err error) {
	c := &campaign{Campaign: against, planner: newPlannerForAnyClient(o.Seed)}
	if c.Fresh {
		c.planner.tail = strings.ToLower(rand.Text()[:8])
	}
	trials := c.planTrials()
	var names []string
	for _, waves := range trials {
		names = append(names, waves[0].Trial)
	}
	if o.Point > crashPoints {
		return nil, exit.Errorf(exit.Usage, "A worker is killed at %d points. Give --crash-at one of those.", crashPoints)
	}
	if c.box, err = o.startBroker(ctx, slices.Compact(names)); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.box.Close()) }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer c.close()
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	for _, waves := range trials {
		chosen := o.chooses(waves[0].Outcome)
		if !chosen && waves[0].Trial != Clean {
			continue
		}
		outcome, err := c.playTrial(ctx, waves, chosen, o.Watch)
		if err != nil {
			return nil, err
		}
		if chosen || outcome.Finding != nil {
			outcomes = append(outcomes, outcome)
		}
		if outcome.Finding != nil && (outcome.Trial == Clean || outcome.Finding.Problem == Stuck) {
			break
		}
	}
	if len(outcomes) == 0 {
		return nil, exit.Errorf(exit.Usage, "No trial ran, so nothing was checked. Leave out --trial and --crash-at.")
	}
	return outcomes, nil
}

// open puts everything around the worker in place.
func (c *campaign) open(ctx context.Context) (err error) {
	c.lane = order.Lane{Namespace: "check", Scenario: order.Retry}
	if c.broker, err = c.connect(ctx); err != nil {
		return err
	}
	c.recorder = evidence.Record(c.box.Home, c.lane, evidence.Shop, true, ignoreWarning)
	c.catchUp = evidence.Follow(ctx, c.box.Home, c.lane, c.display)
	if c.shop, err = httpshop.Open(httpshop.Config{Find: c.find, Emit: c.record, Intercept: c.intercept}); err != nil {
		return err
	}
	endpoint, err := c.box.Endpoint()
	if err == nil {
		c.link, err = proxy.Open(endpoint.Host)
	}
	if err != nil {
		return err
	}
	endpoint.Host = c.link.Address()
	state := c.box.Home.Path("worker-state")
	c.process.command = c.Command
	c.process.command.Env = slices.Concat(c.Command.Env, variables(endpoint, driver.Of(c.broker), c.lane, c.shop.URL, state))
	c.process.command.Output = &c.output
	return os.Mkdir(state, 0o700)
}

func (c *campaign) close() {
	c.process.kill()
	if c.link != nil {
		c.link.Close()
	}
	if c.shop != nil {
		c.shop.Close()
	}
	if c.broker != nil {
		c.broker.Close()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.recorder.Close()
	}
}

func (c *campaign) find(path string, body []byte) (found []httpshop.Order) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, o := range c.sent {
		if strings.Contains(path, o.id) || bytes.Contains(body, []byte(o.id)) {
			found = append(found, httpshop.Order{Subject: o.subject(), Declined: o.kind == declined})
		}
	}
	return found
}

// record logs what the shop or a fault did, after the deliveries that led to it.
func (c *campaign) record(e event.Event) {
	c.catchUp()
	c.log(e)
}

func (c *campaign) log(e event.Event) {
	c.display(e)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recorder.Add(e)
}

func (c *campaign) display(e event.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.show != nil {
		c.show(e)
	}
}

// playTrial plays a trial's waves, up to the first that has a finding.
func (c *campaign) playTrial(ctx context.Context, waves []*wave, chosen bool, watch func(string)) (Outcome, error) {
	var outcome Outcome
	began := time.Now()
	for _, w := range waves {
		if err := c.play(ctx, w, chosen, watch); err != nil {
			return outcome, err
		}
		outcome = w.Outcome
		if w.Finding != nil {
			break
		}
	}
	outcome.Duration = time.Since(began)
	return outcome, nil
}

// play sends one wave with its fault armed, lets the worker finish, and gives the wave its finding, if any.
func (c *campaign) play(ctx context.Context, w *wave, chosen bool, watch func(line string)) (err error) {
	c.mu.Lock()
	if c.show = nil; chosen && watch != nil {
		c.show = func(e event.Event) { watch(e.String()) }
	}
	c.mu.Unlock()
	w.Finding, err = c.run(ctx, w)
	if c.catchUp(); w.Finding == nil || err != nil {
		return err
	}
	if w.Finding.Output = c.output.String(); w.Finding.about == "" {
		return nil
	}
	story, err := c.story(ctx, w.Finding.about)
	// The campaign has seen more than evidence can.
	if w.Finding.Problem == Lost || (c.Effects != "" && w.Finding.Problem != Untried) {
		story.State, story.Why = evidence.State(w.Finding.Problem), "as told above"
	}
	w.Finding.Timeline = story.Draw()
	return err
}

func (c *campaign) run(ctx context.Context, w *wave) (*Finding, error) {
	limit := attempts
	if w.fault != nil {
		limit = faultAttempts
	}
	if err := c.allow(ctx, limit); err != nil {
		return nil, err
	}
	defer c.link.SetFilter(nil)
	if w.fault != nil && w.fault.filter != nil {
		// A fault that is timed from the delivery needs a worker that is waiting for one.
		if stuck, err := c.supervise(ctx, func() bool { return c.watch.subscribed && time.Since(c.watch.progressed) > quietTime }); stuck != nil || err != nil {
			return stuck, err
		}
		c.link.SetFilter(w.fault.filter(ctx, c, w))
	}
	if err := c.launch(ctx, w); err != nil {
		return nil, err
	}
	finding, err := c.awaitVerdict(ctx, w)
	switch {
	case finding != nil || err != nil:
		return finding, err
	case w.fault != nil && !w.struck.Load():
		return explainUntried(w), nil
	case w.fault == nil && c.Promise.Thrifty:
		return c.findNeedlessRetry(ctx, w)
	default:
		return nil, nil
	}
}

// launch arms the wave's fault, and sends its orders.
func (c *campaign) launch(ctx context.Context, w *wave) error {
	c.mu.Lock()
	c.armed = w
	for _, o := range w.orders {
		if c.Body != nil {
			if o.Body = bytes.ReplaceAll(c.Body, []byte(BodyPlaceholder), []byte(o.id)); !json.Valid(o.Body) {
				o.Content = o.WithHeader("content-type", "text/plain")
			}
		}
		c.sent = append(c.sent, &sentOrder{planned: o, faultsBefore: c.faults})
	}
	c.mu.Unlock()
	c.watch.fewestQueued, c.watch.progressed, c.watch.emptySince = len(w.sends), time.Now(), time.Time{}
	return c.send(ctx, order.Orders, w.plan)
}
