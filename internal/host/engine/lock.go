package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"acklab/internal/home"
)

func lockOf(h home.Home) *flock.Flock { return flock.New(h.Path("broker.lock")) }

// pidLockOf is taken once the owner's PID is on record. While it is held, that number is no other process's.
func pidLockOf(h home.Home) *flock.Flock { return flock.New(h.Path("broker-pid.lock")) }

// lockHome takes the home's lock. The system drops it when the owner dies, which no PID file can promise.
func lockHome(ctx context.Context, h home.Home) (unlock func(), err error) {
	if err := home.MakeDir(string(h)); err != nil {
		return nil, err
	}
	lock := lockOf(h)
	// Another process's call of Running holds the lock for an instant.
	brief, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	_, err = lock.TryLockContext(brief, 5*time.Millisecond)
	switch {
	case err == nil:
		return func() { _ = lock.Unlock() }, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return nil, errAlreadyRunning
	default:
		return nil, fmt.Errorf(
			"The lab home cannot be locked (%w). Set LAB_HOME to a folder on a local disk that you may write to.", err)
	}
}

var errAlreadyRunning = errors.New("This lab home's broker is already running. " +
	"Use it as it is (`lab broker status`), or end it with `lab broker stop`.")

// Running reports whether some process owns the home's broker.
func Running(h home.Home) bool { return isHeld(lockOf(h)) }

func isHeld(lock *flock.Flock) bool {
	if _, err := os.Stat(lock.Path()); err != nil {
		return false
	}
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return err == nil && !free
}
