package sandbox

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// lifelineVariable names a file that the process that created a sandbox keeps locked for as long as it lives.
const lifelineVariable = "LAB_LIFELINE"

// FollowLifeline calls end if this process runs in a sandbox whose creator has died,
// so that even a killed `lab run` leaves no broker behind.
func FollowLifeline(ctx context.Context, end func()) {
	path := os.Getenv(lifelineVariable)
	if path == "" {
		return
	}
	go func() {
		_, _ = flock.New(path).TryRLockContext(ctx, 250*time.Millisecond)
		if ctx.Err() == nil {
			end()
		}
	}()
}
