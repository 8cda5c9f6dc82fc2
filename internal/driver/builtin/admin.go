package builtin

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/protocol"
	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

func (b *dialect) ask(ctx context.Context, request protocol.Request) (protocol.Response, error) {
	var frames []*frame.Frame
	if b.replies == nil {
		b.replies = b.conn.NewInbox()
		frames = append(frames, b.replies.Subscribe(protocol.AdminQueue))
	}
	send := frame.New(frame.SEND, frame.Destination, protocol.AdminQueue)
	send.Body, _ = json.Marshal(request)
	b.conn.Post(append(frames, send)...)
	var response protocol.Response
	reply, err := b.replies.Reply(ctx, b.conn.ReplyTimeout)
	if err != nil {
		b.replies = nil // A late reply must not answer the next request.
		return response, fmt.Errorf("The broker gave no answer to %q: %w. Check it with `lab broker status`.",
			request.Op, err)
	}
	err = json.Unmarshal(reply.Body, &response)
	return response, err
}

func (b *dialect) Provision(ctx context.Context, queue string) error {
	_, err := b.ask(ctx, protocol.Request{Op: protocol.OpProvision, Queue: queue})
	return err
}

func (b *dialect) AddSubscriber(ctx context.Context, queue string) error {
	_, err := b.ask(ctx, protocol.Request{Op: protocol.OpSubscribe, Queue: queue})
	return err
}

func (b *dialect) Queues(ctx context.Context, keep func(queue string) bool) (map[string]messaging.Counts, error) {
	response, err := b.ask(ctx, protocol.Request{Op: protocol.OpQueues})
	queues := map[string]messaging.Counts{}
	for name, counts := range response.Queues {
		if !strings.HasPrefix(name, tallyPrefix) && keep(name) {
			queues[name] = messaging.Counts(counts)
		}
	}
	return queues, err
}

func (b *dialect) QueuesUnder(ctx context.Context, prefix string) (map[string]messaging.Counts, error) {
	return b.Queues(ctx, func(queue string) bool { return strings.HasPrefix(queue, prefix) })
}

func (b *dialect) Stats(ctx context.Context, queue string) (messaging.Stats, error) {
	response, err := b.ask(ctx, protocol.Request{Op: protocol.OpStats, Queue: queue})
	stats := response.Stats
	return messaging.Stats{
		Counts: messaging.Counts(stats.Counts), Added: stats.Added, Durable: true,
		DeadLetterAddress: stats.DeadLetter, ExpiryAddress: stats.Expiry, Policy: stats.Policy,
	}, err
}

// KeepsDeadLetters needs only the address, unless that is a topic: this broker makes a queue on demand.
func (b *dialect) KeepsDeadLetters(ctx context.Context, queue string) (bool, error) {
	response, err := b.ask(ctx, protocol.Request{Op: protocol.OpStats, Queue: queue})
	stats := response.Stats
	return stats.DeadLetter != "" && (!stats.Policy.Topic || stats.Subscribers > 0), err
}

func (b *dialect) List(ctx context.Context, queue string, depth messaging.Depth) (messaging.Listing, error) {
	var listing messaging.Listing
	inbox := b.conn.NewInbox()
	b.conn.Post(inbox.Subscribe(queue, protocol.Browser, "true",
		protocol.NoBodies, strconv.FormatBool(depth != messaging.ReadyBodies),
		protocol.AllStates, strconv.FormatBool(depth >= messaging.AllHeaders)))
	defer func() { b.conn.Post(inbox.Unsubscribe()) }()
	for {
		f, err := inbox.Reply(ctx, b.conn.ReplyTimeout)
		switch {
		case err != nil:
			return listing, wire.CannotRead(queue, err)
		case f.Header.Get(protocol.Browser) == protocol.BrowserEnd:
			var counts protocol.Counts
			err = json.Unmarshal(f.Body, &counts)
			listing.Counts = messaging.Counts(counts)
			return listing, err
		case f.Header.Get(protocol.State) != "ready":
			listing.NotReady = append(listing.NotReady, read(f))
		case depth != messaging.NotReadyHeaders:
			listing.Ready = append(listing.Ready, read(f))
		}
	}
}

func (b *dialect) AwaitRedelivery(ctx context.Context, queue string) error {
	return wire.AwaitReturns(ctx, b, queue)
}

func (b *dialect) Remove(ctx context.Context, queues []string, scopes []policy.Scope) error {
	_, err := b.ask(ctx, protocol.Request{Op: protocol.OpRemove, Queues: queues, Scopes: scopes})
	return err
}

func (b *dialect) Overrides(ctx context.Context, scope policy.Scope) (policy.Overrides, error) {
	response, err := b.ask(ctx, protocol.Request{Op: protocol.OpOverrides, Scope: scope})
	return response.Overrides, err
}

func (b *dialect) SetOverrides(ctx context.Context, scope policy.Scope, overrides policy.Overrides) error {
	_, err := b.ask(ctx, protocol.Request{
		Op: protocol.OpSetOverrides, Scope: scope, Overrides: overrides,
	})
	return err
}
