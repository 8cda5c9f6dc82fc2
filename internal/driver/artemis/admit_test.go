package artemis

import (
	"slices"
	"strings"
	"testing"
)

func TestWhatADestinationAdmitsOfTenMessages(t *testing.T) {
	ten := slices.Repeat([]*decision{{entry: entry{Footprint: 1000}}}, 10)
	for _, c := range []struct {
		change func(*destination)
		want   int
		cause  string
	}{
		{func(*destination) {}, 10, ""},
		{func(d *destination) { d.MaxSizeBytes = 10 }, 10, ""}, // It pages.
		{func(d *destination) { d.Enabled = false }, 0, "disabled"},
		{func(d *destination) { d.PurgeOnNoConsumers = true }, 0, "purge"},
		{func(d *destination) { d.PurgeOnNoConsumers, d.ConsumerCount = true, 1 }, 10, ""},
		{func(d *destination) { d.AutoDelete = true }, 10, ""},
		{func(d *destination) { d.AutoDelete, d.AutoDeleteQueuesMessageCount = true, -1 }, 0, "deleted"},
		{func(d *destination) { d.RingSize, d.MessageCount = 5, 4 }, 1, ""},
		{func(d *destination) { d.RingSize, d.MessageCount = 5, 5 }, 0, "ring-size"},
		{func(d *destination) { d.AddressFullMessagePolicy, d.MaxSizeBytes = "DROP", 8000 }, 4, ""},
		{func(d *destination) { d.AddressFullMessagePolicy, d.globalMax = "FAIL", 999 }, 0, "FAIL"},
		{func(d *destination) { d.PageLimitMessages, d.addressMessages, d.paging = 7, 7, true }, 0, "page limit"},
	} {
		d := destination{queueRow: queueRow{Enabled: true, Durable: true, RingSize: -1}, limits: defaultLimits, globalMax: -1}
		c.change(&d)
		got, err := d.admits(ten, 1)
		if got != c.want || (err == nil) != (c.cause == "") || (err != nil && !strings.Contains(err.Error(), c.cause)) {
			t.Errorf("%+v: %d, %v", d, got, err)
		}
	}
}
