package sandbox

import (
	"os"

	"github.com/gofrs/flock"
)

// lifelineVariable names a file that the process that created a sandbox keeps locked for as long as it lives.
const lifelineVariable = "LAB_LIFELINE"

// FollowLifeline calls end if this process runs in a sandbox whose creator has died,
// so that even a killed `lab run` leaves no broker behind. It sleeps on the lock: a class of pollers fills a core.
func FollowLifeline(end func()) {
	path := os.Getenv(lifelineVariable)
	if path == "" {
		return
	}
	go func() {
		lifeline := flock.New(path, flock.SetFlag(os.O_RDONLY))
		_ = lifeline.RLock() // It fails if the sandbox is gone already.
		_ = lifeline.Close()
		end()
	}()
}
