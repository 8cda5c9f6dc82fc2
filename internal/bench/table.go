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
	machine    series // instead of byEngine, for a figure that holds for both
	target     target
}

// target is a bound on the built-in broker's median, or on its ratio to Artemis's.
type target struct {
	text    string
	ofRatio bool
	holds   func(float64) bool
}

func ratioAtMost(limit float64) target {
	return target{"≤ " + ratioText(limit), true, func(v float64) bool { return v <= limit }}
}

func ratioAtLeast(limit float64) target {
	return target{"≥ " + ratioText(limit), true, func(v float64) bool { return v >= limit }}
}

func builtinAtMost(limit float64) target {
	return target{"built-in ≤ " + number(limit), false, func(v float64) bool { return v <= limit }}
}

func (r row) cells() []string {
	name := r.name + " (" + r.unit + ")"
	if r.machine != nil {
		return []string{name, r.machine.String(), "the same", "", "", ""}
	}
	ours, theirs := r.byEngine[builtin], r.byEngine[artemis]
	judged, ratio := ours.median(), ours.median()/theirs.median()
	if r.target.ofRatio {
		judged = ratio
	}
	verdict := ""
	if r.target.holds != nil && !math.IsNaN(judged) {
		verdict = "**missed**"
		if r.target.holds(judged) {
			verdict = "met"
		}
	}
	return []string{name, ours.String(), theirs.String(), ratioText(ratio), r.target.text, verdict}
}

func table(rows []row) string {
	var text strings.Builder
	text.WriteString("| measurement | built-in | Artemis | built-in ÷ Artemis | target | result |\n")
	text.WriteString("| --- | ---: | ---: | ---: | --- | --- |\n")
	for _, r := range rows {
		text.WriteString("| " + strings.Join(r.cells(), " | ") + " |\n")
	}
	return text.String()
}

func ratioText(ratio float64) string {
	switch {
	case math.IsNaN(ratio):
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
