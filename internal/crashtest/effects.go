package crashtest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
	"acklab/internal/platform/supervisor"
)

const (
	effectsTimeout = 10 * time.Second
	effectsRetries = 5 // A database can be locked, or recovering from the kill.
	longestEffect  = 1 << 20
)

// listedEffects says how often --effects lists each order; nil without it.
func (c *campaign) listedEffects(ctx context.Context) (map[string]int, error) {
	for try := 1; c.Effects != ""; try++ {
		effects, err := c.listEffects(ctx)
		switch {
		case err == nil || ctx.Err() != nil:
			return effects, ctx.Err()
		case c.first.broker.Accepted() == 0: // The worker's own failure is the news; it may be what makes the database.
			return nil, nil
		case try == effectsRetries || errors.Is(err, context.DeadlineExceeded):
			return nil, exit.Errorf(exit.Usage, "The --effects command failed, so nothing can be judged. "+
				"It must print a line for each effect, and exit with 0 within %v. %w", effectsTimeout, err)
		}
		time.Sleep(quietTime)
	}
	return nil, nil
}

// listEffects runs the user's command once, and counts the lines that hold each business ID.
func (c *campaign) listEffects(ctx context.Context) (map[string]int, error) {
	orders := c.orders()
	ctx, cancel := context.WithTimeout(ctx, effectsTimeout)
	defer cancel()
	var complaints tail
	lines, printed := io.Pipe()
	defer lines.Close()
	tree, err := supervisor.Start(supervisor.Command{
		Args: proc.ShellArgs(c.Effects), Dir: c.Command.Dir, Env: slices.Concat(c.Command.Env, c.first.labEnv),
		Output: printed, Errors: &complaints,
	})
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, tree.Kill)()
	go func() {
		<-tree.Done()
		_ = printed.Close()
	}()
	effects, scanner := map[string]int{}, bufio.NewScanner(lines)
	for scanner.Buffer(nil, longestEffect); scanner.Scan(); {
		for _, o := range orders {
			if c.IDs.holds(scanner.Bytes(), o.ID) {
				effects[o.ID]++
			}
		}
	}
	_, _ = io.Copy(io.Discard, lines) // after a line that was too long
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("It was ended: %w", ctx.Err())
	case scanner.Err() != nil:
		return nil, errors.New("It printed a line of more than 1 MiB.")
	// grep exits with 1, and says nothing, when there is no effect yet.
	case tree.ExitCode() > 1 || (tree.ExitCode() == 1 && complaints.String() != ""):
		return nil, fmt.Errorf("It exited with %d:\n%s", tree.ExitCode(), complaints.String())
	}
	return effects, nil
}
