package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheTableJudgesMedians(t *testing.T) {
	got := tables([]row{
		{
			name: "start", unit: "ms", byEngine: map[string]series{builtin: {900, 20, 30}, artemis: {1400, 1600}},
			target: ratioAtMost(1.0 / 30),
		},
		{name: "rate", unit: "/s", byEngine: map[string]series{builtin: {140}, artemis: {100}}, target: ratioAtLeast(1.5)},
		{name: "alone", unit: "/s", byEngine: map[string]series{builtin: {140}}, target: ratioAtLeast(1.5)},
		{name: "growth", unit: "×", byEngine: map[string]series{builtin: {2}, artemis: {4}}, target: builtinAtMost(1.25)},
		{name: "disk", unit: "ms", machine: series{0.12345}},
		{
			name: "client", unit: "ms", byClient: map[string]series{labClient: {10}, artemisClient: {600}},
			target: ratioAtMost(1.0 / 50),
		},
		{name: "correct", unit: "students", byEngine: map[string]series{artemis: {199}}, target: allOnArtemis(200)},
	})
	want := []string{
		"| start (ms) | 30 (20–900) | 1,500 (1,400–1,600) | 1/50 | ≤ 1/30 | met |",
		"| rate (/s) | 140 | 100 | 1.4× | ≥ 1.5× | **missed** |",
		"| alone (/s) | 140 |  |  | ≥ 1.5× |  |",
		"| growth (×) | 2 | 4 | 0.5× | built-in ≤ 1.25 | **missed** |",
		"| disk (ms) | 0.123 | the same |  |  |  |",
		"| correct (students) |  | 199 |  | all 200 | **missed** |",
		"",
		"| measurement | `lab` | `artemis` | `lab` ÷ `artemis` | target | result |",
		"| --- | ---: | ---: | ---: | --- | --- |",
		"| client (ms) | 10 | 600 | 1/60 | ≤ 1/50 | met |",
	}
	if diff := cmp.Diff(want, strings.Split(strings.TrimSpace(got), "\n")[2:]); diff != "" {
		t.Error(diff)
	}
}

func TestMemoryCoversDescendantsAndNobodyElse(t *testing.T) {
	processes := processTable{
		10: {parent: 1, residentKiB: 1},
		11: parseStatus("Name:\tjava\nPPid:\t10\nVmHWM:\t 99 kB\nVmRSS:\t   20 kB\n"),
		12: {parent: 11, residentKiB: 300},
		13: {parent: 1, residentKiB: 4000},
	}
	if got := processes.treeKiB(10); got != 321 {
		t.Errorf("got %d KiB, want 321", got)
	}
}
