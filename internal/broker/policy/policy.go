// Package policy holds retry settings: how they merge, the delay formula, and which queues they apply to.
package policy

import (
	"cmp"
	"errors"
	"math"
	"time"

	"acklab/internal/event"
)

// Unlimited is the MaxAttempts that never gives up.
const Unlimited = -1

// Policy is what a broker does when a delivery fails.
type Policy struct {
	MaxAttempts int // in total, the first one included
	Delay       time.Duration
	Multiplier  float64
	MaxDelay    time.Duration
	Discard     bool // drop an exhausted message instead of dead-lettering it
	Topic       bool // publish it to the error topic instead
}

// Keep is the policy of the side queues: a dead letter that is looked at often must not die again.
var Keep = Policy{MaxAttempts: Unlimited, Multiplier: 1}

// Exhausted reports whether that many failed attempts are all that a message gets.
func (p Policy) Exhausted(failures int) bool { return p.MaxAttempts > 0 && failures >= p.MaxAttempts }

// DelayAfter is the wait after the nth failure, by Artemis's formula.
func (p Policy) DelayAfter(failures int) time.Duration {
	if p.Delay <= 0 {
		return 0
	}
	return time.Duration(min(float64(p.Delay)*math.Pow(p.Multiplier, float64(failures-1)), float64(p.MaxDelay)))
}

// Settings are the policy as events show it.
func (p Policy) Settings() event.RetrySettings {
	exhausted := "dlq"
	if p.Discard {
		exhausted = event.Discard
	} else if p.Topic {
		exhausted = "topic"
	}
	return event.RetrySettings{
		MaxAttempts: event.Limit(p.MaxAttempts), Delay: p.Delay, Multiplier: p.Multiplier, MaxDelay: p.MaxDelay,
		OnExhausted: exhausted,
	}
}

// Overrides are the settings made at one scope; nil leaves one to the wider scopes.
// Both brokers store them in this JSON form.
type Overrides struct {
	MaxAttempts *int     `json:"maxAttempts,omitempty"`
	DelayMs     *int64   `json:"delayMs,omitempty"`
	Multiplier  *float64 `json:"multiplier,omitempty"`
	MaxDelayMs  *int64   `json:"maxDelayMs,omitempty"`
	Discard     *bool    `json:"discard,omitempty"`
	Topic       bool     `json:"topic,omitempty"` // one setting with Discard, which must then be false
}

// The widest settings, which keep every delay within what a clock can hold.
const (
	longestDelayMs = 366 * 24 * 60 * 60 * 1000
	mostMultiplier = 1000
)

// Check refuses settings that no broker could follow.
func (o Overrides) Check() error {
	outside := func(ms *int64) bool { return ms != nil && (*ms < 0 || *ms > longestDelayMs) }
	switch {
	case o.MaxAttempts != nil && *o.MaxAttempts != Unlimited && (*o.MaxAttempts < 1 || *o.MaxAttempts > math.MaxInt32):
		return errors.New("the attempts must be 1 or more, or unlimited")
	case outside(o.DelayMs) || outside(o.MaxDelayMs):
		return errors.New("a delay must be from 0 to a year")
	case o.Multiplier != nil && !(*o.Multiplier >= 1 && *o.Multiplier <= mostMultiplier):
		return errors.New("the multiplier must be from 1 to 1000")
	case o.Topic && (o.Discard == nil || *o.Discard):
		return errors.New("topic needs discard to be false")
	default:
		return nil
	}
}

// Over returns o, with its gaps filled from wider.
func (o Overrides) Over(wider Overrides) Overrides {
	if o.Discard == nil {
		o.Topic = wider.Topic
	}
	return Overrides{
		cmp.Or(o.MaxAttempts, wider.MaxAttempts), cmp.Or(o.DelayMs, wider.DelayMs),
		cmp.Or(o.Multiplier, wider.Multiplier), cmp.Or(o.MaxDelayMs, wider.MaxDelayMs),
		cmp.Or(o.Discard, wider.Discard), o.Topic,
	}
}

// Resolve merges overrides, given narrowest first, over the defaults.
func Resolve(layers ...Overrides) Policy {
	var merged Overrides
	for _, layer := range layers {
		merged = merged.Over(layer)
	}
	merged = merged.Over(Overrides{
		MaxAttempts: new(3), DelayMs: new(int64(500)), Multiplier: new(1.0), Discard: new(false),
	})
	merged = merged.Over(Overrides{MaxDelayMs: new(10 * *merged.DelayMs)})
	return Policy{
		MaxAttempts: *merged.MaxAttempts,
		Delay:       time.Duration(*merged.DelayMs) * time.Millisecond,
		Multiplier:  *merged.Multiplier,
		MaxDelay:    time.Duration(*merged.MaxDelayMs) * time.Millisecond,
		Discard:     *merged.Discard,
		Topic:       merged.Topic,
	}
}
