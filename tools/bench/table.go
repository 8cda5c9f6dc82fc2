package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// series is the samples of one figure.
type series []float64

// median is NaN for a figure that was not measured.
func (s series) median() float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

func (s series) String() string {
	switch len(s) {
	case 0:
		return ""
	case 1:
		return number(s[0])
	default:
		return fmt.Sprintf("%s (%s–%s)", number(s.median()), number(slices.Min(s)), number(slices.Max(s)))
	}
}

// row is one line of the table.
type row struct {
	name, unit string
	byEngine   map[string]series
	machine    series            // instead of byEngine, for a figure that holds for both
	byClient   map[string]series // instead of byEngine, for clients of one Artemis
	target     target
}

// target is a bound on our median, on Artemis's, or on their ratio.
type target struct {
	text  string
	of    func(ours, theirs float64) float64
	holds func(float64) bool
}

func ratio(ours, theirs float64) float64 { return ours / theirs }

func ratioAtMost(limit float64) target {
	return target{"≤ " + ratioText(limit), ratio, func(v float64) bool { return v <= limit }}
}

func ratioAtLeast(limit float64) target {
	return target{"≥ " + ratioText(limit), ratio, func(v float64) bool { return v >= limit }}
}

func builtinAtMost(limit float64) target {
	return target{"built-in ≤ " + number(limit), func(ours, _ float64) float64 { return ours }, func(v float64) bool {
		return v <= limit
	}}
}

func allOnArtemis(count int) target {
	return target{"all " + grouped(count), func(_, theirs float64) float64 { return theirs }, func(v float64) bool {
		return v == float64(count)
	}}
}

// verdict is empty where there is no target, or nothing to judge.
func (t target) verdict(ours, theirs float64) string {
	switch {
	case t.of == nil || math.IsNaN(t.of(ours, theirs)):
		return ""
	case t.holds(t.of(ours, theirs)):
		return "met"
	default:
		return "**missed**"
	}
}

func (r row) cells() []string {
	name := r.name + " (" + r.unit + ")"
	if r.machine != nil {
		return []string{
			name, r.machine.String(), "the same", "", r.target.text, r.target.verdict(r.machine.median(), r.machine.median()),
		}
	}
	ours, theirs := r.byEngine[builtin], r.byEngine[artemis]
	if r.byClient != nil {
		ours, theirs = r.byClient[labClient], r.byClient[artemisClient]
	}
	return []string{
		name, ours.String(), theirs.String(), ratioText(ratio(ours.median(), theirs.median())),
		r.target.text, r.target.verdict(ours.median(), theirs.median()),
	}
}

// tables keeps clients apart from engines, since their columns mean other things.
func tables(rows []row) string {
	var engines, clients []row
	for _, r := range rows {
		if r.byClient != nil {
			clients = append(clients, r)
		} else {
			engines = append(engines, r)
		}
	}
	var texts []string
	if engines != nil {
		texts = append(texts, table("built-in", "Artemis", engines))
	}
	if clients != nil {
		texts = append(texts, table("`lab`", "`artemis`", clients))
	}
	return strings.Join(texts, "\n")
}

func table(ours, theirs string, rows []row) string {
	var text strings.Builder
	fmt.Fprintf(&text, "| measurement | %[1]s | %[2]s | %[1]s ÷ %[2]s | target | result |\n", ours, theirs)
	text.WriteString("| --- | ---: | ---: | ---: | --- | --- |\n")
	for _, r := range rows {
		text.WriteString("| " + strings.Join(r.cells(), " | ") + " |\n")
	}
	return text.String()
}

func ratioText(ratio float64) string {
	switch {
	case math.IsNaN(ratio) || ratio <= 0:
		return ""
	case ratio < 0.5:
		return "1/" + number(1/ratio)
	default:
		return number(ratio) + "×"
	}
}

// number keeps three digits, or all the whole ones.
func number(v float64) string {
	if v >= 100 {
		return grouped(int(math.Round(v)))
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
