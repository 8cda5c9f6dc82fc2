package check

import (
	"strings"
	"testing"
)

func TestAMatchCoversAQueueAsOnArtemis(t *testing.T) {
	for pattern, want := range map[string]bool{
		"#": true, "lab.#": true, "lab.*.s05.orders": true, "#.orders": true, "lab.#.orders.#": true, "*.*.*.*": true,
		"": false, "lab": false, "lab.*": false, "orders": false, "#.dlq": false, "shop.#": false, "*.*.*.*.*": false,
	} {
		if got := matchesAddress(strings.Split(pattern, "."), strings.Split("lab.mine.s05.orders", ".")); got != want {
			t.Errorf("%q: %v", pattern, got)
		}
	}
}
