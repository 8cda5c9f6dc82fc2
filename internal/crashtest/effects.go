package crashtest

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"acklab/internal/host/supervisor"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

const (
	effectsTimeout = 10 * time.Second
	effectsRetries = 5 // A database can be locked, or recovering from the kill.
	longestEffect  = 1 << 20
)

// countEffects says how often each order has taken effect.
func (c *campaign) countEffects(ctx context.Context) (map[string]int, error) {
	if c.Effects == "" {
		effects := map[string]int{}
		for _, o := range c.sent {
			effects[o.ID] = c.shop.Visits(o.ID).Effects
		}
		return effects, nil
	}
	for try := 1; ; try++ {
		effects, err := c.listEffects(ctx)
		switch {
		case err == nil || ctx.Err() != nil:
			return effects, ctx.Err()
		case c.link.Accepted() == 0: // The worker's own failure is the news; it may be what makes the database.
			return nil, nil
		case try == effectsRetries || errors.Is(err, context.DeadlineExceeded):
			return nil, exit.Errorf(exit.Usage, "The --effects command failed, so nothing can be judged. "+
				"It must print a line for each effect, and exit with 0 within %v. %w", effectsTimeout, err)
		}
		time.Sleep(quietTime)
	}
}

// listEffects runs the user's command once, and counts the lines that hold each business ID.
func (c *campaign) listEffects(ctx context.Context) (map[string]int, error) {
	c.mu.Lock()
	orders := slices.Clone(c.sent)
	c.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, effectsTimeout)
	defer cancel()
	var complaints tail
	lines, printed := io.Pipe()
	defer lines.Close()
	tree, err := supervisor.Start(supervisor.Command{
		Args: proc.ShellArgs(c.Effects), Dir: c.Command.Dir, Env: c.process.command.Env, Output: printed, Errors: &complaints,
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
			if bytes.Contains(scanner.Bytes(), []byte(o.ID)) {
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
