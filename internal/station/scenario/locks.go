package scenario

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"

	"acklab/internal/home"
	"acklab/internal/shop/order"
)

// The commands of one lab home keep out of each other's way by file locks, which the system drops when
// their holder dies. The files lie outside the namespace's folder, since clear removes that.
const (
	useLock      = "use"      // shared by the commands that run in a namespace; clear needs it alone
	evictionLock = "eviction" // held by a forced clear, and watched by those commands
	policyLock   = "policy"
)

const (
	lockTimeout  = 30 * time.Second
	lockRetry    = 5 * time.Millisecond
	evictionPoll = time.Second // Every waiting command wakes for it, and a whole class may share one machine.
)

var errLockTimeout = fmt.Errorf("Another lab command has kept this one waiting for %v, so nothing was changed. "+
	"If it is suspended (Ctrl-Z) or stuck, end it; then run this again.", lockTimeout)

// lockFile names a lock of one namespace or, for "", of them all.
func lockFile(h home.Home, namespace order.Namespace, kind string) *flock.Flock {
	return flock.New(h.Path("locks", "ns-"+string(namespace)+"."+kind))
}

// acquire repeats try, such as a lock's TryLock, until it succeeds. A home that cannot hold
// locks holds no ledger or evidence either, and must not keep a command from its broker.
func acquire(ctx context.Context, h home.Home, try func() (bool, error)) error {
	_ = home.MakeDir(h.Path("locks"))
	for end := time.Now().Add(lockTimeout); time.Now().Before(end); {
		switch locked, err := try(); {
		case errors.Is(err, errInUse):
			return err
		case locked || err != nil:
			return nil
		}
		select {
		case <-time.After(lockRetry):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return errLockTimeout
}

// heldExclusively reports whether some process has the lock to itself.
func heldExclusively(lock *flock.Flock) bool {
	defer lock.Close()
	shared, err := lock.TryRLock()
	return err == nil && !shared
}

// InNamespace runs a command's action, keeping clear away meanwhile. A forced clear ends the action
// first: a worker that outlived it would judge new orders by the ledger that was deleted.
func InNamespace(
	ctx context.Context, h home.Home, namespace order.Namespace, action func(context.Context) error,
) error {
	use, eviction := lockFile(h, namespace, useLock), lockFile(h, namespace, evictionLock)
	defer use.Close()
	if err := acquire(ctx, h, func() (bool, error) {
		if heldExclusively(eviction) {
			return false, nil
		}
		return use.TryRLock()
	}); err != nil {
		return err
	}
	evicted := fmt.Errorf("Another command is clearing the namespace %s, so this one has ended. "+
		"Run it again for a fresh start.", namespace.Name())
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for ctx.Err() == nil {
			time.Sleep(evictionPoll)
			if ctx.Err() == nil && heldExclusively(eviction) {
				cancel(evicted)
			}
		}
	}()
	err := action(ctx)
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), evicted) {
		return evicted
	}
	return err
}

var errInUse = errors.New("a command is running in the namespace")

// claimNamespace takes a namespace from every other command. Those that run in it are
// ended if force is set; otherwise the answer is errInUse. The caller releases in any case.
func claimNamespace(
	ctx context.Context, h home.Home, namespace order.Namespace, force bool,
) (release func(), err error) {
	use, eviction := lockFile(h, namespace, useLock), lockFile(h, namespace, evictionLock)
	release = func() { _, _ = eviction.Close(), use.Close() }
	if force {
		if err := acquire(ctx, h, eviction.TryLock); err != nil {
			return release, err
		}
		return release, acquire(ctx, h, use.TryLock)
	}
	sightings := 0
	return release, acquire(ctx, h, func() (bool, error) {
		if locked, err := use.TryLock(); locked || err != nil {
			return locked, err
		}
		// Another clear is waited for. One sighting of a sharer may be that clear's own look.
		if !heldExclusively(lockFile(h, namespace, useLock)) {
			sightings++
		}
		if sightings > 10 {
			return false, errInUse
		}
		return false, nil
	})
}

type lockMode func(*flock.Flock) (bool, error)

var (
	shared    lockMode = (*flock.Flock).TryRLock
	exclusive lockMode = (*flock.Flock).TryLock
)

// withPolicyLock runs an action that reads (shared) or changes (exclusive) the policy of a namespace
// or, for "", of the whole broker. Neither broker can change one setting of a scope in one step.
func withPolicyLock(
	ctx context.Context, h home.Home, namespace order.Namespace, mode lockMode, action func() error,
) error {
	locked := func() error {
		lock := lockFile(h, namespace, policyLock)
		defer lock.Close()
		if err := acquire(ctx, h, func() (bool, error) { return mode(lock) }); err != nil {
			return err
		}
		return action()
	}
	if namespace == "" {
		return locked()
	}
	return withPolicyLock(ctx, h, "", shared, locked)
}
