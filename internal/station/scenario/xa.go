package scenario

import "context"

// TimedOut is the error after a TIMEOUT, for a worker that receives outside this process.
func (r LaneRun) TimedOut(ctx context.Context, queue string) error { return r.timedOut(ctx, queue) }
