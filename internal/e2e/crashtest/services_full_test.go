//go:build full

package crashtest_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
)

var (
	serviceSeeds   = flag.Int("services.seeds", 0, "run every service, not a sample, on so many seeds")
	serviceBusy    = flag.Bool("services.busy", false, "keep a core busy on every other seed")
	serviceEngines = flag.String("services.engines", "builtin,rabbitmq", "the engines that the services are judged on")
)

const (
	withOutput = "--output invoices.created"
	hangLimit  = "--hang-limit 6s" // twice the services' own timeout
	impatient  = "--timeout 4s"
	ownKind    = "--queue orders.placed --env QUEUE=orders.placed --header _type=OrderPlaced"
	uuidBody   = `{"order": {"id": "{businessId}"}}`
)

const (
	tookForDone = "It came again, and was acknowledged with its work undone"
	gaveUp      = "The worker gave up, and acknowledged it"
	ackedEarly  = "The broker had its acknowledgement before the work took effect"
)

type flawedService struct {
	service
	trial   string
	problem crashtest.Problem
	says    string
}

var flawedServices = []flawedService{
	{service{name: "marks mark_first", store: inPostgres}, "crash", crashtest.Lost, tookForDone},
	{service{name: "marks mark_last", store: inPostgres}, "crash", crashtest.Doubled, "killed after the effect"},
	{service{name: "marks acknowledge_first", store: inPostgres}, "crash", crashtest.Lost, ackedEarly},
	{service{name: "checkout skips_charge_on_redelivery"}, "crash", crashtest.Lost, "no effect at POST charge"},
	{
		service{name: "checkout acknowledges_between"},
		"crash", crashtest.Lost, "it was acknowledged; at step 2 (POST charge), the worker was killed",
	},
	{
		service{name: "events only_when_new", store: inPostgres, flags: withOutput},
		"crash", crashtest.Unannounced, "published only when the work is new",
	},
	{
		service{name: "events after_acknowledging", store: inPostgres, flags: withOutput},
		"crash", crashtest.Unannounced, "it was acknowledged; the worker's write of its event was dropped",
	},
	{
		service{name: "children acknowledges_for_dead_child"},
		"crash", crashtest.Lost, "child processes were killed; it was acknowledged",
	},
	{
		service{name: "db_errors swallows", store: inPostgres},
		"failing-work", crashtest.Lost, "the connection was reset; it was acknowledged",
	},
	{service{name: "db_errors caches_before_insert", store: inPostgres}, "failing-work", crashtest.Lost, tookForDone},
	{
		service{name: "checkout ignores_first_status"},
		"failing-work", crashtest.Lost, "(POST reserve), the shop answered 503; it was acknowledged",
	},
	{service{name: "retries drops_after_three"}, "outage", crashtest.Lost, gaveUp},
	{service{name: "parking notifies_and_drops"}, "outage", crashtest.Lost, "on alerts holds its ID, but not its body"},
	{service{name: "parking audits_and_drops"}, "outage", crashtest.Lost, gaveUp},
	{service{name: "parking retry_queue_then_drops"}, "outage", crashtest.Lost, gaveUp},
	{service{name: "parking parks_at_once"}, "failing-work", crashtest.Dead, "was parked on orders.parked"},
	{service{name: "inbox drops_after_three"}, "outage", crashtest.Lost, gaveUp},
	{
		service{name: "events before_the_invoice", store: inPostgres, flags: withOutput},
		"outage", crashtest.Phantom, "published before the work is certain",
	},
	{service{name: "retries no_timeout"}, "hang", crashtest.Stuck, "the call has no timeout"},
	{
		service{name: "reconnects never_reconnects", flags: impatient},
		"disconnect", crashtest.Stuck, "neither connected again nor exited",
	},
	{
		service{name: "reconnects forgets_to_subscribe", flags: impatient},
		"disconnect", crashtest.Stuck, "It connected again, but for 4s had no subscription",
	},
	{service{name: "sigterm acknowledges_unfinished"}, "shutdown", crashtest.Lost, "got SIGTERM; it was acknowledged"},
	{service{name: "poison retries_for_ever", flags: impatient}, "poison", crashtest.Stuck, "retries it without end"},
	{
		service{name: "poison requeues_for_ever", flags: impatient},
		"poison", crashtest.Stuck, "sends it back to the queue",
	},
	{
		service{name: "copies looks_then_inserts", store: inPostgres},
		"race", crashtest.Doubled, "Two copies were in hand at once",
	},
	{service{name: "marks mark_first", store: inSQLite}, "storm", crashtest.Lost, tookForDone},
	{service{name: "marks mark_last", store: inSQLite}, "storm", crashtest.Doubled, "killed after the effect"},
	{service{name: "marks acknowledge_first", store: inSQLite}, "storm", crashtest.Lost, ackedEarly},
}

type rightService struct {
	service
	sample string // the trial that every run of the tests gives it, or "all"; the rest is left to a release
	skips  string // trials that cannot apply, beside those that its store rules out
}

var rightServices = []rightService{
	// The mended twins.
	{service: service{name: "marks one_transaction", store: inPostgres}, sample: "all"},
	{service: service{name: "marks one_transaction", store: inSQLite}, sample: "all"},
	{service: service{name: "checkout both_every_time"}},
	{service: service{name: "events every_time", store: inPostgres, flags: withOutput}},
	{service: service{name: "children gives_back_for_dead_child"}, sample: "crash"},
	{service: service{name: "db_errors raises", store: inPostgres}},
	{service: service{name: "db_errors caches_after_insert", store: inPostgres}},
	{service: service{name: "retries gives_back_after_three"}},
	{service: service{name: "retries with_timeout"}},
	{service: service{name: "reconnects subscribes_again"}, sample: "disconnect"},
	{service: service{name: "sigterm finishes_first"}, sample: "shutdown"},
	{service: service{name: "poison logs_and_drops"}},
	{service: service{name: "copies unique_key", store: inPostgres}},

	// The odd ones.
	{service: service{name: "background inbox", store: inPostgres, flags: "--settle 5s"}},
	{service: service{name: "background outbox", store: inPostgres, flags: withOutput}, sample: "all"},
	{service: service{name: "background chatty_pool", store: inPostgres}},
	{service: service{name: "retries in_place"}},
	{ // Each order waits 5 s for its event, so the sweeps would take minutes.
		service: service{
			name: "background slow_outbox", store: inPostgres, flags: withOutput + " --skip crash --skip failing-work",
		},
		skips: "crash failing-work",
	},
	{service: service{name: "inbox tries_until_done"}},
	{service: service{name: "retries backs_off"}},
	{service: service{name: "retries retries_any_error_slowly", flags: "--timeout 8s"}},
	{service: service{name: "retries circuit_breaker"}},
	{service: service{name: "parking parks_the_body"}},
	{service: service{name: "parking parks_in_an_envelope"}, sample: "outage"},
	{service: service{name: "parking retry_queue_then_parks"}, sample: "failing-work"},
	{service: service{name: "sigterm drains_slowly"}},
	{
		service: service{name: "habits repeats_a_failed_batch_singly", flags: "--promise at-least-once"},
		sample:  "poison", skips: "race",
	},
	{service: service{name: "habits exits_on_any_error"}},
	{service: service{name: "habits batches"}},
	{service: service{name: "habits slow_start"}},
	{service: service{name: "habits connection_for_each_order", store: inPostgres}},
	{service: service{name: "habits fewer_steps_after_a_restart", store: inPostgres}},
	{service: service{name: "habits fixed_port"}, sample: "race", skips: "race"},
	{service: service{name: "own_kind by_uuid", flags: ownKind + " --id uuid", body: uuidBody}},
	{service: service{
		name:  "own_kind by_number",
		flags: ownKind + " --id int --header version:=3 --header key=order/{businessId}",
		body:  `{"order": {"id": {businessId}}}`,
	}},
}

var (
	allTrials = []string{
		"clean", "crash", "failing-work", "outage", "hang", "disconnect", "shutdown", "poison", "race", "storm",
	}
	ruledOut = map[store][]string{
		inShop: {"storm"}, inPostgres: {"hang", "storm"}, inSQLite: {"failing-work", "outage", "hang"},
	}
)

func (s service) String() string {
	if s.store == inSQLite {
		return s.name + " on SQLite"
	}
	return s.name
}

// eachSeed runs a row on its seeds and engines, side by side.
func eachSeed(
	t *testing.T, engines string, row int, s service, test func(t *testing.T, check func(flags string) e2e.Outcome),
) {
	for engine := range strings.SplitSeq(engines, ",") {
		for i, seed := range seedsFrom(1+100*row, max(1, *serviceSeeds)) {
			t.Run(fmt.Sprint(engine, "-", s, "-", seed), func(t *testing.T) {
				t.Parallel()
				if *serviceBusy && i%2 == 1 {
					defer keepCoreBusy()()
				}
				test(t, func(flags string) e2e.Outcome {
					seen := s.deploy(t, engine).check(fmt.Sprint(hangLimit, " --seed ", seed, " ", flags))
					t.Log(seen)
					return seen
				})
			})
		}
	}
}

var oneCore sync.Mutex

// keepCoreBusy spins until it is stopped. However many tests ask, one core spins.
func keepCoreBusy() (stop func()) {
	var stopped atomic.Bool
	go func() {
		oneCore.Lock()
		defer oneCore.Unlock()
		for !stopped.Load() {
			continue
		}
	}()
	return func() { stopped.Store(true) }
}

func flagsFor(trials []string) string {
	if len(trials) == len(allTrials) {
		return ""
	}
	return "--trial " + strings.Join(trials, " --trial ")
}

func TestFlawedServicesFailInTheirTrial(t *testing.T) {
	failInTheirTrial(t, *serviceEngines, flawedServices)
}

func failInTheirTrial(t *testing.T, engines string, services []flawedService) {
	t.Parallel()
	for row, c := range services {
		eachSeed(t, engines, row, c.service, func(t *testing.T, check func(string) e2e.Outcome) {
			flags := "--trial " + c.trial
			if *serviceSeeds > 0 { // The trials before its own could change its verdict; the later ones cannot.
				flags = flagsFor(allTrials[:slices.Index(allTrials, c.trial)+1])
			} else if c.trial == "storm" { // It goes by chance, and a gate must not: this widens the moment to hit.
				flags += " --env DATABASE_LATENCY=0.02"
			}
			seen := check(flags).Explains(c.says)
			if !slices.ContainsFunc(seen.Events, func(e event.Event) bool {
				return seen.Matches(e, fmt.Sprint("FAIL trial=", c.trial, " problem=", c.problem))
			}) {
				t.Errorf("want %s in %s", c.problem, c.trial)
			}
		})
	}
}

func TestRightServicesPassEveryTrial(t *testing.T) {
	passEveryTrial(t, *serviceEngines, rightServices)
}

func passEveryTrial(t *testing.T, engines string, services []rightService) {
	t.Parallel()
	for row, c := range services {
		eachSeed(t, engines, row, c.service, func(t *testing.T, check func(string) e2e.Outcome) {
			trials := allTrials
			if *serviceSeeds == 0 && c.sample == "" {
				e2e.LeaveToRelease(t)
			} else if *serviceSeeds == 0 && c.sample != "all" {
				trials = []string{"clean", c.sample}
			}
			seen := check(flagsFor(trials)).Is(exit.OK)
			for _, trial := range trials {
				want := "PASS"
				if slices.Contains(strings.Fields(c.skips), trial) || slices.Contains(ruledOut[c.store], trial) {
					want = "SKIP"
				}
				if !slices.Contains(seen.Values(want, "trial"), trial) {
					t.Errorf("no %s for %s", want, trial)
				}
			}
		})
	}
}
