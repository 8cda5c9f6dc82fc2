package crashtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/platform/proxy"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/httpshop"
	"acklab/internal/shop/order"
)

// Campaign says what a worker is held to.
type Campaign struct {
	Program
	Promise Promise
	Body    []byte // optional: the message to send, with BodyPlaceholder for the business ID
	Effects string // optional: a shell command that lists the effects of a worker that calls no shop
	Fresh   bool   // the worker's memory outlives the check, so no run may repeat another's business IDs
}

// BodyPlaceholder stands for the business ID in a Campaign's Body.
const BodyPlaceholder = "{businessId}"

// Attempts are what an order gets with no fault, as at the stations.
const Attempts = 3

// faultAttempts leaves room for the campaign's own faults, which also charge whatever the worker has prefetched.
const faultAttempts = 10

// campaign is one rolling run: the worker is started once, and again after each kill.
type campaign struct {
	Campaign
	Stage
	planner  *Planner
	trials   [][]*wave // the clean one first
	shop     *httpshop.Shop
	link     *proxy.Proxy
	process  process
	output   tail
	observed supervision
	catchUp  func() // with the broker's trace

	mu       sync.Mutex // guards what follows against the shop's and the proxy's goroutines
	sent     []*sentOrder
	armed    *wave
	faults   int // so far, the worker's own exits included
	recorder *evidence.Recorder
	show     event.Sink // nil unless the wave is being watched
}

type sentOrder struct {
	*Order
	faultsBefore int
	failed       bool // an earlier wave has reported it
}

// Run puts the worker on trial.
func (against Campaign) Run(ctx context.Context, o Options, say func(string, ...any)) ([]Outcome, error) {
	say("Crash-testing on the %s broker, with --seed %d.", o.Engine, o.Seed)
	if against.Effects != "" {
		say("This worker calls no shop, so its kills are timed from the delivery. " +
			"Left out: the 503, and the kills just before and just after the effect.")
	}
	c := &campaign{Campaign: against, planner: newPlannerForAnyClient(o.Seed)}
	if c.Fresh {
		c.planner.tail = strings.ToLower(rand.Text()[:8])
	}
	c.trials = c.planTrials()
	return Run(ctx, o, c)
}

func (c *campaign) Trials() (trials []Outcome) {
	for _, waves := range c.trials[1:] {
		trials = append(trials, waves[0].Outcome)
	}
	return trials
}

func (c *campaign) AtOnce() int { return 1 }

// Open puts everything around the worker in place.
func (c *campaign) Open(ctx context.Context, box *sandbox.Sandbox) (err error) {
	c.Box, c.Lane = box, order.Lane{Namespace: "check", Scenario: order.Retry}
	if c.Broker, err = c.Connect(ctx); err != nil {
		return err
	}
	c.recorder = evidence.Record(c.Box.Home, c.Lane, evidence.Shop, true, IgnoreWarning)
	c.catchUp = evidence.Follow(ctx, c.Box.Home, c.Lane, c.display)
	if c.shop, err = httpshop.Open(httpshop.Config{Find: c.find, Emit: c.record, Intercept: c.intercept}); err != nil {
		return err
	}
	endpoint, err := c.Box.Endpoint()
	if err == nil {
		c.link, err = proxy.Open(endpoint.Host)
	}
	if err != nil {
		return err
	}
	endpoint.Host = c.link.Address()
	state := c.Box.Home.Path("worker-state")
	c.process.command = c.Command
	c.process.command.Env = slices.Concat(c.Command.Env,
		variables(endpoint, driver.Of(c.Broker), c.Lane, c.shop.URL, state))
	c.process.command.Output = &c.output
	return os.Mkdir(state, 0o700)
}

func (c *campaign) Close() {
	c.process.kill()
	if c.link != nil {
		c.link.Close()
	}
	if c.shop != nil {
		c.shop.Close()
	}
	if c.Broker != nil {
		c.Broker.Close()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.recorder.Close()
	}
}

func (c *campaign) find(path string, body []byte) (found []httpshop.Order) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, o := range c.sent {
		if strings.Contains(path, o.ID) || bytes.Contains(body, []byte(o.ID)) {
			found = append(found, httpshop.Order{Subject: o.subject(), Declined: o.Kind == Declined})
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

// Play plays a trial's waves, up to the first that has a finding.
func (c *campaign) Play(ctx context.Context, trial *Outcome, watch func(line string)) error {
	at := slices.IndexFunc(c.trials, func(waves []*wave) bool { return waves[0].Outcome == *trial && !waves[0].played })
	c.trials[at][0].played = true
	for _, w := range c.trials[at] {
		err := c.playWave(ctx, w, watch)
		*trial = w.Outcome
		if err != nil || w.Finding != nil {
			return err
		}
	}
	return nil
}

// playWave gives a wave its finding, if any, with the worker's output and the order's timeline.
func (c *campaign) playWave(ctx context.Context, w *wave, watch func(line string)) (err error) {
	c.mu.Lock()
	c.show = nil
	if watch != nil {
		c.show = func(e event.Event) { watch(e.String()) }
	}
	c.mu.Unlock()
	w.Finding, err = c.tryWave(ctx, w)
	c.catchUp()
	if w.Finding == nil || err != nil {
		return err
	}
	w.Finding.Output = c.output.String()
	if w.Finding.About == "" {
		return nil
	}
	story, err := c.Story(ctx, w.Finding.About)
	// The timeline comes with a verdict from the logs, and the campaign has seen more than those.
	if w.Finding.Problem == Lost || (c.Effects != "" && w.Finding.Problem != Untried) {
		story.State, story.Why = evidence.State(w.Finding.Problem), "as told above"
	}
	w.Finding.Timeline = story.Draw()
	return err
}

// tryWave sends a wave with its fault armed, lets the worker finish, and judges it.
func (c *campaign) tryWave(ctx context.Context, w *wave) (*Finding, error) {
	limit := Attempts
	if w.fault != nil {
		limit = faultAttempts
	}
	if err := c.Allow(ctx, limit); err != nil {
		return nil, err
	}
	defer c.link.SetFilter(nil)
	if w.fault != nil && w.fault.filter != nil {
		// A fault that is timed from the delivery needs a worker that is waiting for one.
		if stuck, err := c.supervise(ctx, func() bool {
			return c.observed.subscribed && time.Since(c.observed.progressed) > quietTime
		}); stuck != nil || err != nil {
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
	for _, o := range w.Orders {
		if c.Body != nil {
			o.Body = bytes.ReplaceAll(c.Body, []byte(BodyPlaceholder), []byte(o.ID))
			if !json.Valid(o.Body) {
				o.Content = o.WithHeader("content-type", "text/plain")
			}
		}
		c.sent = append(c.sent, &sentOrder{Order: o, faultsBefore: c.faults})
	}
	c.mu.Unlock()
	c.observed.fewestQueued = len(w.Sends)
	c.observed.progressed = time.Now()
	c.observed.emptySince = time.Time{}
	return c.Send(ctx, order.Orders, w.Plan)
}
