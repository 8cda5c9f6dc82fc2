// Package report writes a check's outcomes as one page, which needs no other file and runs no script.
package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"acklab/internal/crashtest"
	"acklab/internal/event"
	"acklab/internal/shop/evidence"
)

// Marker stands near the start of each such page.
const Marker = `<meta name="generator" content="lab check">`

// Check is what a page tells of.
type Check struct {
	Name, Engine string
	Seed         int
	Partial      bool   // the user picked some trials
	Held         string // what a pass means
	Outcomes     []crashtest.Outcome
	Repeat       func(failure crashtest.Outcome) (command string)
}

//go:embed page.html
var source string

var page = template.Must(template.New("").Parse(source))

type failure struct {
	crashtest.Outcome
	Anchor               int
	Diagram              diagram
	PrintedAs, Printed   string
	Command, Explanation string
}

// Page is the HTML.
func Page(c Check) ([]byte, error) {
	view := struct {
		Check
		Failures        []failure
		Passed, Skipped int
		Open            []string
	}{Check: c, Open: crashtest.NotRuledOut(c.Outcomes)}
	for i, outcome := range c.Outcomes {
		switch found := outcome.Finding; {
		case found != nil:
			f := failure{
				Outcome: outcome, Anchor: i, Diagram: draw(found.Story), Command: c.Repeat(outcome),
				Explanation: event.Printable(found.Text),
			}
			f.PrintedAs, f.Printed = found.Printed()
			view.Failures = append(view.Failures, f)
		case outcome.Skipped != "":
			view.Skipped++
		default:
			view.Passed++
		}
	}
	var out bytes.Buffer
	err := page.Execute(&out, view)
	return out.Bytes(), err
}

// diagram is an order's story as arrows between columns.
type diagram struct {
	Parties []string
	Rows    []row
}

// row is an arrow or, with no Arrow, a note across the columns.
type row struct {
	At, Text   string
	Arrow      string // left or right
	From, To   int    // lines of a grid with two columns for each party, so that an arrow ends in a party's middle
	IsFault    bool
	IsWithheld bool // the arrow never arrived
}

const (
	broker = "broker"
	worker = "worker"
	shop   = "shop"
)

func draw(story evidence.Order) (d diagram) {
	const mostRows = 80
	d.Parties = []string{broker, worker}
	lastCall := -1
	for _, step := range story.Steps {
		r := row{At: fmt.Sprintf("%.2f s", step.Time.Sub(story.Steps[0].Time).Seconds())}
		r.Text = strings.TrimSpace(step.Name + " " + step.Detail())
		switch {
		case step.Is(event.Receive{}):
			d.connect(&r, broker, worker)
		case step.Is(event.Ack{}, event.Commit{}, event.Rollback{}):
			d.connect(&r, worker, broker)
		case step.Is(event.Call{}):
			call := event.As[event.Call](step.Event)
			place := call.To
			r.Text, lastCall = fmt.Sprint("step ", call.Step), len(d.Rows)
			if method, path, isHTTP := strings.Cut(call.To, " "); isHTTP {
				r.Text, place = r.Text+": "+method+" /"+path, shop
			}
			d.connect(&r, worker, place)
		case step.Is(event.Work{}):
			r.Text = cmp.Or(step.Detail(), "done")
			d.connect(&r, shop, worker)
		case step.Is(event.Crash{}, event.Fault{}, event.Failed{}):
			r.IsFault, r.Text = true, cmp.Or(crashtest.Clause(step), r.Text)
			if lastCall >= 0 && crashtest.WithholdsRequest(step) {
				d.Rows[lastCall].IsWithheld = true
			}
		}
		d.Rows = append(d.Rows, r)
	}
	if hidden := len(d.Rows) - mostRows; hidden > 0 {
		d.Rows = slices.Replace(d.Rows, mostRows/2, mostRows/2+hidden, row{Text: fmt.Sprint(hidden, " more steps")})
	}
	return d
}

func (d *diagram) connect(r *row, from, to string) {
	middle := func(party string) int {
		if !slices.Contains(d.Parties, party) {
			d.Parties = append(d.Parties, party)
		}
		return 2*slices.Index(d.Parties, party) + 2
	}
	r.From, r.To, r.Arrow = middle(from), middle(to), "right"
	if r.From > r.To {
		r.From, r.To, r.Arrow = r.To, r.From, "left"
	}
}
