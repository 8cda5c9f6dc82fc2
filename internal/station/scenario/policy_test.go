package scenario

import (
	"testing"

	"acklab/internal/broker/policy"
)

func TestAScopesSettingsAreNamedByTheirFlags(t *testing.T) {
	for want, own := range map[string]policy.Overrides{
		"none":                    {},
		"delay":                   {DelayMs: new(int64(0))},
		"max-attempts,multiplier": {MaxAttempts: new(3), Multiplier: new(2.0)},
		"max-delay,on-exhausted":  {MaxDelayMs: new(int64(9)), Discard: new(false)},
	} {
		if got := SettingNames(own); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
