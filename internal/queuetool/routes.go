package queuetool

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"acklab/internal/messaging"
	"acklab/internal/platform/exit"
)

// routes say where a replay sends each message.
type routes struct {
	source     string
	to         string            // "" unless all go to one queue
	path       *Expression       // nil unless each names its own
	queues     map[string]bool   // those that exist; nil where only a send can tell
	plainNames map[string]string // for what the path leads to
}

// ParseToPath reads --to-path.
func ParseToPath(text string) (*Expression, error) {
	path := parsePlainPath(text)
	if path == nil {
		return nil, exit.Errorf(exit.Usage, "%.200q cannot follow --to-path. Write headers.NAME or body.FIELD, "+
			"for a value that names a queue; or name one queue for all with --to.", text)
	}
	return path, nil
}

func (t Tool) findRoutes(ctx context.Context, source string, o ReplayOptions) (routes, error) {
	r := routes{source: source, to: o.To, path: o.ToPath, queues: map[string]bool{}}
	_, err := t.Broker.Queues(ctx, func(name string) bool {
		r.queues[name] = true
		return false
	})
	if errors.Is(err, messaging.ErrCannotManage) {
		r.queues = nil
		return r, nil
	}
	if err == nil && r.path != nil {
		r.plainNames, err = t.plainNames(ctx)
	}
	return r, err
}

func (r routes) needBody() bool { return r.path != nil && r.path.needsBody }

func (r routes) lacks(queue string) bool { return r.queues != nil && !r.queues[queue] }

// destination's error says why a message has none.
func (r routes) destination(m messaging.Stored) (string, error) {
	if r.path != nil {
		return r.namedBy(m)
	}
	switch queue := cmp.Or(r.to, m.From); {
	case queue == "" || queue == r.source:
		return "", errors.New("the broker does not say which other queue it came from; name one with --to")
	case r.lacks(queue):
		return "", fmt.Errorf("the queue that it came from, %s, is gone; name another with --to", queue)
	default:
		return queue, nil
	}
}

func (r routes) namedBy(m messaging.Stored) (string, error) {
	if r.path.checkReadable(m) != nil {
		return "", fmt.Errorf("its body cannot be read for %s; name a queue with --to", r.path.text)
	}
	value := follow(viewOf(m, r.path.needsBody), r.path.path)
	switch queue := cmp.Or(r.plainNames[bare(value)], bare(value)); {
	case value == nil || queue == "":
		return "", fmt.Errorf("it has no %s; name a queue with --to", r.path.text)
	case queue == r.source:
		return "", fmt.Errorf("its %s names the queue that it is on; name another with --to", r.path.text)
	case r.lacks(queue):
		return "", fmt.Errorf("its %s is %.200q, and there is no such queue; name one with --to", r.path.text, queue)
	default:
		return queue, nil
	}
}
