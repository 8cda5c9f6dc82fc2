package xa

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"acklab/internal/home"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
	"acklab/internal/platform/supervisor"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
)

// Failure is a Java program that ended by itself, before its tasks did.
type Failure struct {
	Reason string
	Output string // the first of what it printed
}

func (f *Failure) Error() string {
	return strings.TrimSpace(fmt.Sprintf("The Java worker failed: %s. "+
		"Run `lab xa recover` in the same namespace to end what it left.\n%s",
		strings.TrimSuffix(f.Reason, "."), f.Output))
}

// run has the program do the tasks, and passes on its reports as they come.
func (w JavaWorker) run(ctx context.Context, c Consumer, shopURL string, tasks ...string) (*reports, error) {
	seen := &reports{emit: w.Emit}
	dir := filepath.Join(w.Home.NamespaceDir(string(w.Lane.Namespace)), "xa")
	lock, err := w.lock(ctx, dir)
	if err != nil {
		return seen, err
	}
	defer lock.Close()
	inspects := slices.Contains(tasks, "prepared")
	if inspects {
		if err := w.nameTransactions(ctx, seen); err != nil {
			return seen, err
		}
	}
	command := w.Program
	command.Args, command.Dir = slices.Concat(command.Args, tasks), dir
	command.Env = slices.Concat(command.Env, w.settings(c, shopURL))
	command.Output = seen
	tree, err := supervisor.Start(command)
	if err != nil {
		return seen, err
	}
	select {
	case <-tree.Done():
	case <-ctx.Done():
		tree.Kill()
		if seen.received > 0 {
			w.Say("Note: that was a crash like any other, and may have left an order in doubt: lab xa recover --namespace %s",
				w.Lane.Namespace.Name())
		}
		return seen, ctx.Err()
	}
	err = seen.outcome(tree.ExitCode())
	if failure, failed := errors.AsType[*Failure](err); failed {
		return seen, w.explain(ctx, failure, c.Commit == Exercise || seen.failure == "")
	}
	if err != nil || !inspects {
		return seen, err
	}
	seen.ended = time.Now()
	seen.onBroker, err = order.PreparedIn(ctx, w.Broker, w.Lane.Namespace)
	return seen, err
}

// explain looks for the cause at the broker first. Java's output helps only with a student's
// own code, or where the program could give no reason.
func (w JavaWorker) explain(ctx context.Context, failure *Failure, withOutput bool) error {
	_, err := w.Broker.Stats(ctx, w.Lane.Queue(order.Orders))
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return exit.Errorf(exit.NoBroker, "The broker went away while the Java worker ran, "+
			"which may have left an order in doubt. "+
			"Start it with `lab broker start`, and run `lab xa recover --namespace %s`.", w.Lane.Namespace.Name())
	case withOutput:
		return failure
	default:
		return &Failure{Reason: failure.Reason}
	}
}

// lock keeps the folder for one process: H2 allows no second, and recovery would roll back another's live transaction.
func (w JavaWorker) lock(ctx context.Context, dir string) (*flock.Flock, error) {
	if err := home.MakeDir(dir); err != nil {
		return nil, err
	}
	return proc.Lock(ctx, filepath.Join(dir, "lock"), func() {
		w.Say("Waiting for another xa command in %s to end: its database takes one process at a time.",
			w.Lane.Namespace.Name())
	})
}

// nameTransactions finds each transaction's order, which neither the database's list nor the log knows.
func (w JavaWorker) nameTransactions(ctx context.Context, seen *reports) (err error) {
	logs := evidence.Logs{Home: w.Home, Namespace: w.Lane.Namespace}
	if seen.subjects, err = logs.Transactions(); err != nil {
		return err
	}
	prepared, err := order.PreparedIn(ctx, w.Broker, w.Lane.Namespace)
	for _, p := range prepared {
		seen.subjects[shortXID(p.UID)] = p.Subject
	}
	return err
}

func (w JavaWorker) settings(c Consumer, shopURL string) (env []string) {
	for name, value := range map[string]any{
		"URL": "tcp://" + w.Endpoint.Host, "USER": w.Endpoint.User, "PASSWORD": w.Endpoint.Password,
		"QUEUE": w.Lane.Queue(order.Orders), "NODE": w.Lane.Namespace.Node(), "SHOP_URL": shopURL,
		"COUNT": c.Count, "TIMEOUT": c.Timeout.Milliseconds(), "CRASH": c.Crash, "FAIL_FIRST": c.FailFirst,
		"FAIL_EACH": c.FailEach,
	} {
		env = append(env, fmt.Sprintf("LAB_XA_%s=%v", name, value))
	}
	return env
}
