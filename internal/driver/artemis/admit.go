package artemis

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"acklab/internal/messaging"
	"acklab/internal/messaging/wire"
)

// Artemis confirms a move or a send whatever became of the message. So lab asks first, and counts afterwards.

// limits are the address settings that bear on what a queue shows, and on what it keeps.
type limits struct {
	ManagementBrowsePageSize, ManagementMessageAttributeSizeLimit int

	AddressFullMessagePolicy          string
	MaxSizeBytes, MaxSizeMessages     int
	PageLimitBytes, PageLimitMessages int
	PageSizeBytes                     int
	ExpiryDelay                       int
	MinExpiryDelay, MaxExpiryDelay    int
	RedistributionDelay               int
	AutoDeleteQueuesMessageCount      int
	DefaultNonDestructive, NoExpiry   bool
}

// defaultLimits stand where a broker's settings are silent.
var defaultLimits = limits{
	ManagementBrowsePageSize: 200, ManagementMessageAttributeSizeLimit: 256,
	AddressFullMessagePolicy: "PAGE", MaxSizeBytes: -1, MaxSizeMessages: -1,
	PageLimitBytes: -1, PageLimitMessages: -1, PageSizeBytes: 10 << 20,
	ExpiryDelay: -1, MinExpiryDelay: -1, MaxExpiryDelay: -1, RedistributionDelay: -1,
}

// destination is a queue that is about to get messages.
type destination struct {
	queueRow
	limits
	addressSize, addressMessages, pages int
	paging                              bool
	globalSize, globalMax               int
}

func (a *dialect) inspect(ctx context.Context, queue string) (d destination, err error) {
	if d.queueRow, err = a.describe(ctx, queue); err != nil {
		return d, err
	}
	d.limits = defaultLimits
	return d, a.manage(ctx, readSettings(d.Address, &d.limits),
		addressAttribute(d.Address, "AddressSize", &d.addressSize),
		addressAttribute(d.Address, "MessageCount", &d.addressMessages),
		addressAttribute(d.Address, "NumberOfPages", &d.pages), addressAttribute(d.Address, "Paging", &d.paging),
		brokerAttribute("AddressMemoryUsage", &d.globalSize), brokerAttribute("GlobalMaxSize", &d.globalMax))
}

// flaw says why the queue may keep nothing at all; "" if it has none.
func (d destination) flaw() string {
	switch {
	case !d.Enabled:
		return "is disabled, and drops what it gets; enable it"
	case d.PurgeOnNoConsumers && d.ConsumerCount == 0:
		return "has purge-on-no-consumers and no consumer, and drops what it gets; start its consumer"
	case d.LastValue || d.LastValueKey != "":
		return "is a last-value queue, where one message replaces another; use another queue"
	case !d.Durable || d.Temporary:
		return "is not durable, and loses its messages when its consumer or the broker stops; use another queue"
	case d.AutoDelete && d.AutoDeleteQueuesMessageCount != 0:
		return "may be deleted with its messages, by auto-delete-queues-message-count; set that to 0"
	default:
		return ""
	}
}

// room is how much more a queue is sure to keep, and what bounds that.
type room struct {
	messages, bytes int
	bound           string
}

var unbounded = room{messages: math.MaxInt, bytes: math.MaxInt}

func left(limit, used int) int {
	if limit < 0 {
		return math.MaxInt
	}
	return max(0, limit-used)
}

func (d destination) room() room {
	memory := room{
		messages: left(d.MaxSizeMessages, d.addressMessages),
		bytes:    min(left(d.MaxSizeBytes, d.addressSize), left(d.globalMax, d.globalSize)),
		bound:    "its address's size limit, or the broker's, with the policy " + d.AddressFullMessagePolicy,
	}
	disk := room{
		messages: left(d.PageLimitMessages, d.addressMessages),
		bytes:    left(d.PageLimitBytes, (d.pages+1)*d.PageSizeBytes),
		bound:    "its address's page limit",
	}
	r := unbounded
	switch policy := d.AddressFullMessagePolicy; {
	case policy == "DROP" || policy == "FAIL":
		r = memory
	case policy == "BLOCK" || (d.PageLimitMessages < 0 && d.PageLimitBytes < 0):
	case !d.paging && (disk.messages == 0 || disk.bytes == 0):
		r = room{memory.messages, memory.bytes, disk.bound}
	default:
		r = disk
	}
	if inRing := left(d.RingSize, d.MessageCount); inRing < r.messages {
		r.messages, r.bound = inRing, fmt.Sprintf("its ring-size of %d", d.RingSize)
	}
	return r
}

func (d destination) unfit(format string, args ...any) error {
	return messaging.Unfit(d.Name + " " + fmt.Sprintf(format, args...))
}

func (d destination) full(r room) error {
	return d.unfit("has no room within %s; let its consumers catch up, or raise the limit", r.bound)
}

// admits says how many of the first messages to move now, each counted so many times. It takes half of a room
// that is nearly used up, and leaves the rest to what other producers send before lab asks again.
func (d destination) admits(decisions []*decision, times int) (int, error) {
	if flaw := d.flaw(); flaw != "" {
		return 0, d.unfit("%s", flaw)
	}
	r, fit, used := d.room(), 0, 0
	for ; fit < len(decisions); fit++ {
		share := 2
		if fit == 0 {
			share = 1
		}
		used += times * decisions[fit].Footprint
		if times*(fit+1) > r.messages/share || used > r.bytes/share {
			break
		}
	}
	if fit == 0 {
		return 0, d.full(r)
	}
	return fit, nil
}

func (a *dialect) Admit(ctx context.Context, queue string, load messaging.Load) (messaging.Recount, error) {
	d, err := a.inspect(ctx, queue)
	if a.mustHold(queue, err) { // lab made it, and such a login cannot ask.
		return func(context.Context, int) error { return nil }, nil
	} else if err != nil {
		return nil, err
	}
	if flaw := d.flaw(); flaw != "" {
		return nil, d.unfit("%s", flaw)
	}
	r := d.room()
	if load.Messages > r.messages || load.Messages*footprint(load.Bytes/max(1, load.Messages)) > r.bytes {
		return nil, d.full(r)
	}
	if !load.Moved {
		if err := a.refuseDiverts(ctx, d); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, sent int) error { return a.recount(ctx, d, sent) }, nil
}

// refuseDiverts is for sends. A move passes diverts by.
func (a *dialect) refuseDiverts(ctx context.Context, d destination) error {
	var diverts, bindings []string
	err := a.manage(ctx, brokerAttribute("DivertNames", &diverts), addressAttribute(d.Address, "BindingNames", &bindings))
	for _, divert := range diverts {
		if err != nil || !slices.Contains(bindings, divert) {
			continue
		}
		var exclusive bool
		err = a.manage(ctx, call{resource: "divert." + divert, kind: "_AMQ_Attribute", name: "Exclusive", result: &exclusive})
		if exclusive {
			return d.unfit("is behind the exclusive divert %s, which takes its messages elsewhere; "+
				"send them to another queue, and replay them with --to", strconv.Quote(divert))
		}
	}
	return err
}

// recount waits a little, since Artemis counts a paged message late.
func (a *dialect) recount(ctx context.Context, before destination, expected int) error {
	var added int
	enough, err := wire.Poll(ctx, 3*time.Second, func() (bool, error) {
		err := a.manage(ctx, attribute(before.Name, "MessagesAdded", &added))
		return added-before.MessagesAdded >= expected, err
	})
	if err == nil && !enough {
		return messaging.Shortfall(fmt.Sprintf("Artemis confirmed %d message(s) for %s, which gained only %d. "+
			"The queue or its address changed meanwhile; the broker's log may say how.",
			expected, before.Name, max(0, added-before.MessagesAdded)))
	}
	return err
}
