package crashtest

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/messaging"
	"acklab/internal/shop/httpshop"
	"acklab/internal/shop/order"
)

// Campaign says what a worker is held to.
type Campaign struct {
	Program
	Promise Promise
	Trials  []string // as a service meets them; nil for the few that a station's exercise does
	Body    []byte   // optional: the message to send, with BodyPlaceholder for the business ID
	Effects string   // optional: a shell command that lists the effects that the shop does not see
	Fresh   bool     // the worker's memory outlives the check, so no run may repeat another's business IDs
	Fit
}

// Fit fits a campaign to a service as it is. Each field is optional.
type Fit struct {
	Queue   string
	Route   driver.Route      // on a broker with exchanges
	Headers messaging.Content // with BodyPlaceholder for the business ID
	IDs     IDForm
	Env     []string // NAME=VALUE, with {LAB_...} for the lab's variables
	Links   []Link
	Output  string        // the queue on which it announces each order that took effect
	Settle  time.Duration // how long work may trail its acknowledgement
	Trails  bool          // its owner says that it does
	Log     io.Writer     // gets all that the worker prints
}

// BodyPlaceholder stands for the business ID in a Campaign's Body.
const BodyPlaceholder = "{businessId}"

// What a Fit or a Program that is silent means.
const (
	DefaultSettle    = 3 * time.Second
	DefaultHangLimit = 65 * time.Second
)

// campaign is one rolling run: the worker is started once, and again after each kill.
type campaign struct {
	Campaign
	ground
	box       *sandbox.Sandbox
	driver    driver.Driver
	borrowed  *driver.Borrowed
	leased    driver.Leased // nil for the sandbox's own broker
	onlyPoint int           // of the crash trial; 0 for all
	planner   *Planner
	shop      *httpshop.Shop
	first     *instance
	second    *instance // only in a race
	output    output
	observed  supervision
	catchUp   func() // with the broker's trace
	// holdsNothing is true while the orders' queue, and the worker's own, are empty.
	holdsNothing atomic.Bool

	habits      habits
	sweeps      map[*fault]*sweep
	points      int             // of the crash trial so far
	failed      map[string]bool // the trials that have
	lost        []*Finding      // whose effects may yet come
	attempts    int             // that the queue now gives; 0 before it is made
	announced   map[string]int  // by business ID, and kept: a broker's restart drops what was not persistent
	anyEffect   bool
	everReached []string // the endpoints at which every clean order took effect

	mu       sync.Mutex // guards what follows against the shop's and the proxies' goroutines
	sent     []*sentOrder
	armed    *wave // nil between waves
	faults   int   // so far, the worker's own exits included
	history  []event.Event
	onBroker brokerFilter    // nil passes everything
	protocol driver.Protocol // that the worker last began to speak
	show     event.Sink      // nil unless the trial is being watched

	mostAttempts map[string]int // that any message of an order has had, by business ID
	retries      int            // how often one of those has risen above 1, and not yet past any likely limit
}

type sentOrder struct {
	*Order
	faultsBefore int
	failed       bool   // an earlier wave has reported it
	parkedOn     string // the queue where it waits; kept, since a broker's restart drops what was not persistent
	namedOn      string // a queue with a notice about it
}

// Run puts the worker on trial.
func (against Campaign) Run(ctx context.Context, o Options, say func(string, ...any)) ([]Outcome, error) {
	if err := against.checkLinks(ctx); err != nil {
		return nil, err
	}
	say("Crash-testing on the %s broker, with --seed %d.", o.Engine, o.Seed)
	if against.Effects != "" && against.Trials == nil {
		say("This worker calls no shop, so its kills are timed from the delivery. " +
			"Left out: the 503, and the kills just before and just after the effect.")
	}
	c := &campaign{
		Campaign: against, onlyPoint: o.Point, planner: newPlannerForAnyClient(o.Seed), habits: newHabits(),
		sweeps: map[*fault]*sweep{}, failed: map[string]bool{}, announced: map[string]int{},
		mostAttempts: map[string]int{}, driver: driver.Named(o.Engine), borrowed: o.Borrowed,
	}
	c.planner.useForm(c.IDs, o.Seed, c.Fresh)
	c.Settle, c.HangLimit = cmp.Or(c.Settle, DefaultSettle), cmp.Or(c.HangLimit, DefaultHangLimit)
	c.OwnQueue, o.Queue, c.idForm, c.output.log = c.Queue, c.Queue, c.IDs, c.Log
	outcomes, err := Run(ctx, o, subject{c})
	if len(outcomes) == 0 && c.points > 0 && o.Point > c.points {
		err = tooFewPoints(c.points)
	}
	return outcomes, err
}

// isThorough is false for a station's exercise, which meets only the faults that its lesson has taught.
func (c *campaign) isThorough() bool { return c.Trials != nil }

// subject is a campaign as the runner sees it.
type subject struct{ *campaign }

func (subject) AtOnce() int { return 1 }

// Trials numbers a station's crash points. A service's get their numbers as the sweep finds them.
func (s subject) Trials() (trials []Outcome) {
	points := 0
	for _, f := range faults {
		if !s.suits(f) {
			continue
		}
		trial := Outcome{Trial: f.trial, Where: event.Point{Point: f.point}, fault: f}
		if f.trial == Crash && !s.isThorough() {
			points++
			trial.Point = points
		}
		trials = append(trials, trial)
	}
	return trials
}

// Open puts everything around the worker in place.
func (c *campaign) Open(ctx context.Context, box *sandbox.Sandbox) (err error) {
	c.box, c.Lane = box, order.Lane{Namespace: "check", Scenario: order.Retry}
	if err := c.openBroker(ctx); err != nil {
		return err
	}
	if c.shop, err = httpshop.Open(httpshop.Config{Find: c.find, Emit: c.record, Intercept: c.atShop}); err != nil {
		return err
	}
	if c.Output != "" {
		if err := c.Broker.Provision(ctx, c.Output); err != nil {
			return err
		}
	}
	if err := os.Mkdir(c.stateDir(), 0o700); err != nil {
		return err
	}
	c.first, err = c.newInstance(c.shop.URL)
	return err
}

func (c *campaign) stateDir() string { return c.box.Home.Path("worker-state") }

func (c *campaign) Close() {
	c.disarm()
	c.first.close()
	c.second.close()
	if c.shop != nil {
		c.shop.Close()
	}
	if c.Broker != nil {
		c.Broker.Close()
	}
}

func (c *campaign) find(path string, body []byte) (found []httpshop.Order) {
	request := slices.Concat([]byte(path), []byte{'\n'}, body)
	for _, o := range c.orders() {
		if c.IDs.holds(request, o.ID) {
			found = append(found, httpshop.Order{Subject: o.subject(), Declined: o.Kind == Declined})
		}
	}
	return found
}

// orders are all that have been sent.
func (c *campaign) orders() []*Order {
	c.mu.Lock()
	defer c.mu.Unlock()
	orders := make([]*Order, len(c.sent))
	for i, o := range c.sent {
		orders[i] = o.Order
	}
	return orders
}

func (c *campaign) countFault() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults++
}
