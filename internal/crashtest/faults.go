package crashtest

import (
	"context"
	"slices"

	"acklab/internal/platform/proxy"
	"acklab/internal/platform/supervisor"
)

// fault is one way to break a worker. It strikes at a step, or on the link to the broker, or plays a wave its own way.
type fault struct {
	trial, point string
	audience     audience
	needs        func(*campaign) bool   // optional; without it the fault is left out, since another stands in
	unless       func(*campaign) string // optional; why the trial must be skipped

	aim    aim
	moment half
	strike func(c *campaign, w *wave) (goesOn bool)

	onBroker func(ctx context.Context, c *campaign, w *wave) brokerFilter
	onWrite  func(c *campaign, w *wave, written []byte) proxy.Verdict          // to the broker; it may cut one short
	play     func(ctx context.Context, c *campaign, w *wave) (*Finding, error) // sends the wave too

	plan      func(*campaign) Plan // optional; in place of one victim and its neighbours
	followers int                  // that it needs, even where they blur the victim's steps
	attempts  int                  // optional
	mayWait   bool                 // its victim may end in the DLQ
}

// audience is who meets a fault.
type audience int

const (
	services audience = iota
	stations
	everybody
)

// aim is which of the victim's steps a fault strikes. All but the first two take a wave for each.
type aim int

const (
	firstStep aim = iota
	lastStep
	everyHalf     // both halves of every step
	everyPlace    // the first step at each link and endpoint
	everyEndpoint // of the shop
)

// The points at which a worker is killed.
const (
	BeforeEffect = "before-effect"
	AfterEffect  = "after-effect"
	writeDropped = "write-dropped"
	eventDropped = "event-dropped"
	atDelivery   = "at-delivery"
	atFirstWrite = "at-first-write"
	children     = "children"
)

// faults are all that a campaign has, in the order in which they fall. A new one needs only its entry here.
var faults = []*fault{
	{trial: Crash, point: BeforeEffect, audience: stations, needs: seesSteps, moment: request, strike: killAtStep},
	{trial: Crash, point: AfterEffect, audience: stations, needs: seesSteps, moment: answer, strike: killAtStep},
	{trial: Crash, point: writeDropped, audience: stations, needs: seesSteps, moment: answer, strike: killAtNextWrite},
	{trial: Crash, needs: seesSteps, aim: everyHalf, strike: killAtStep},
	{trial: Crash, point: writeDropped, needs: seesSteps, aim: lastStep, moment: answer, strike: killAtNextWrite},
	{trial: Crash, point: children, needs: hasChildren, moment: request, strike: killChildren},
	{trial: Crash, point: atDelivery, audience: everybody, needs: seesNoStep, onBroker: killAtDelivery},
	{trial: Crash, point: atFirstWrite, audience: everybody, needs: seesNoStep, onBroker: killAtFirstWrite},
	{trial: Crash, point: writeDropped, audience: everybody, needs: seesNoStep, onBroker: killOnceEffectShows},
	{trial: Crash, point: eventDropped, needs: announces, onWrite: killAtEvent},

	{trial: FailingWork, audience: stations, needs: seesSteps, moment: request, strike: failStep},
	{trial: FailingWork, unless: lacksSteps, aim: everyHalf, strike: failStep},
	{
		trial: Outage, unless: lacksSteps, aim: everyPlace, moment: request, strike: failForLong,
		attempts: outageAttempts, mayWait: true,
	},
	{trial: Hang, unless: lacksShopCalls, aim: everyEndpoint, moment: request, strike: neverAnswer},

	{trial: Disconnect, point: "mid-order", needs: seesSteps, moment: request, strike: cutAtStep},
	{trial: Disconnect, point: "mid-order", needs: seesNoStep, onBroker: afterDelivery(cutAtStep)},
	{trial: Disconnect, point: "idle", play: cutWhenIdle},
	{trial: Disconnect, point: "broker-restart", unless: isBorrowed, play: restartBroker},

	{
		trial: Shutdown, point: "step-held", needs: seesSteps, unless: lacksSignals, moment: request,
		strike: terminateAndHold,
	},
	{
		trial: Shutdown, point: "step-answered", needs: seesSteps, unless: lacksSignals, moment: request,
		strike: terminateAndGoOn, followers: 2,
	},
	{
		trial: Shutdown, point: "mid-order", needs: seesNoStep, unless: lacksSignals,
		onBroker: afterDelivery(terminateAndGoOn), followers: 2,
	},

	{trial: PoisonTrial, plan: poisonAmongValid, attempts: Attempts},

	{trial: Race, point: "in-step", unless: cannotHoldInStep, play: raceInStep},
	{trial: Race, point: "burst", needs: promisesOnce, plan: burstOfCopies, play: raceInBurst},

	{trial: Storm, unless: needsNoStorm, plan: backlog, play: storm},
}

func (c *campaign) suits(f *fault) bool {
	audience := stations
	if c.isThorough() {
		audience = services
	}
	return (f.audience == audience || f.audience == everybody) &&
		(!c.isThorough() || slices.Contains(c.Trials, f.trial)) && (f.needs == nil || f.needs(c))
}

// seesSteps goes by what the clean orders showed. A station's worker either calls the shop, or has its effects listed.
func seesSteps(c *campaign) bool {
	return len(c.habits.steps) > 0 || (!c.isThorough() && c.Effects == "")
}

func seesNoStep(c *campaign) bool   { return !seesSteps(c) }
func hasChildren(c *campaign) bool  { return c.habits.hasChildren }
func announces(c *campaign) bool    { return c.Output != "" }
func promisesOnce(c *campaign) bool { return c.Promise.Once }

func reasonIf(holds bool, reason string) string {
	if holds {
		return reason
	}
	return ""
}

func lacksSteps(c *campaign) string {
	return reasonIf(seesNoStep(c), "no step of its work was seen; --link would show those to a database")
}

func lacksShopCalls(c *campaign) string {
	return reasonIf(!slices.ContainsFunc(c.habits.steps, func(s *step) bool { return s.atShop }),
		"it does not call the shop; --env with {LAB_SHOP_URL} would point an HTTP call there")
}

func isBorrowed(c *campaign) string {
	return reasonIf(c.borrowed != nil,
		"the broker after --broker is never restarted; without that flag, lab starts its own")
}

func lacksSignals(*campaign) string {
	return reasonIf(!supervisor.HasSignals, "Windows has no SIGTERM")
}

func cannotHoldInStep(c *campaign) string {
	if !c.Promise.Once {
		return "it needs --promise once"
	}
	return lacksSteps(c)
}

// notNeeded begins the reason for a skip that leaves nothing untried.
const notNeeded = "not needed"

func needsNoStorm(c *campaign) string {
	return reasonIf(seesSteps(c), notNeeded+", since the crash trial kills it at every step")
}

// ServiceTrials lists those that a service can meet, but for the clean one.
func ServiceTrials() (names []string) {
	for _, f := range faults {
		if f.audience != stations && !slices.Contains(names, f.trial) {
			names = append(names, f.trial)
		}
	}
	return names
}

// TrialNames lists what --trial may name.
func TrialNames() []string {
	return slices.Concat([]string{Clean}, ServiceTrials(), []string{EndlessFault})
}
