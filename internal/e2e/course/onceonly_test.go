package course_test

import (
	"context"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"acklab/internal/e2e"
	"acklab/internal/host/sandbox"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/sqlite"
	"acklab/internal/shop/order"
)

// killAfter runs a worker, and kills it once it has printed so many lines or ctx ends.
func killAfter(ctx context.Context, l e2e.Lab, lines int) (killed bool, err error) {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	result, _ := l.Box.Run(ctx, sandbox.Command{
		Args: []string{"s09", "consume", "--follow", "--timeout", "1h"}, Env: l.Env,
		Watch: func(string) {
			lines--
			if lines == 0 {
				kill()
			}
		},
	})
	if result.Code >= 0 {
		return false, result.Err()
	}
	return lines <= 0, nil
}

func TestKilledWorkersLeaveOneEffectForEachOrder(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.OK("policy set --max-attempts unlimited --delay 20")
		l.OK("s09 produce --count 1000 --duplicate")
		ctx, drained := context.WithCancel(l.Ctx())
		workers, ctx := errgroup.WithContext(ctx)
		var kills atomic.Int64
		for seed := range uint64(4) {
			workers.Go(func() error {
				for random := rand.New(rand.NewPCG(seed, 0)); ctx.Err() == nil; {
					killed, err := killAfter(ctx, l, 1+random.IntN(200))
					if err != nil {
						return err
					}
					if killed {
						kills.Add(1)
					}
				}
				return nil
			})
		}
		broker := l.Connect()
		l.Eventually("the queue drain", func() bool {
			listing, err := broker.Stats(l.Context(), l.Lane(order.OnceOnly).Queue(order.Orders))
			return ctx.Err() != nil || (err == nil && listing.Total() == 0)
		})
		drained()
		e2e.Must(l.T, workers.Wait())
		ledger, evidence := l.OK("s09 ledger").Named("SUMMARY")[0], l.OK("evidence --strict").Named("EVIDENCE")[0]
		if ledger.Get("effects") != "1000" || ledger.Get("orders") != "1000" || evidence.Get("sent") != "1000" ||
			kills.Load() < 10 {
			l.Fatal(ledger, evidence, kills.Load())
		}
	})
}

func TestANewerLedgerIsRefusedAndCostsNoAttempt(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("s09 produce")
	db, err := sqlite.Open(filepath.Join(l.Box.Home.NamespaceDir(string(l.Lane(order.OnceOnly).Namespace)), "ledger.db"),
		sqlite.Format{Migrations: slices.Repeat([]string{"SELECT 1"}, 99)})
	e2e.Must(t, err)
	e2e.Must(t, db.Close())
	l.Exec("s09 ledger").Refuses(exit.Failure, "format 99")
	l.Exec("s09 consume").Refuses(exit.Failure, "format 99")
	l.OK("s09 stats", "STATS messageCount=1 scheduledCount=0")
}
