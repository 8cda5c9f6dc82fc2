package proc

import (
	"context"
	"time"

	"github.com/gofrs/flock"
)

// Lock takes a file's lock, which the caller closes. If another process holds it, Lock calls waiting, and waits.
func Lock(ctx context.Context, path string, waiting func()) (*flock.Flock, error) {
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err == nil && !locked {
		waiting()
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	return lock, err
}
