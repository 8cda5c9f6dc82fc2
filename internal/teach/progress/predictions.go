package progress

import (
	"slices"

	"acklab/internal/event"
	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
)

// Prediction is a student's answer, beside what their own run did.
type Prediction struct {
	worksheet.Prediction
	Answer *record.Answer // nil until one is locked
	Late   bool           // it was made after its step had printed something

	Settled bool     // its step is done, so the run did what the worksheet expects
	Outcome string   // the option that the run bore out; "" with no options, or until it is settled
	Events  []string // the student's own lines that show it
}

// Wrong reports whether the run contradicted the answer.
func (p Prediction) Wrong() bool {
	return p.Answer != nil && p.Outcome != "" && p.Answer.Text != p.Outcome
}

const mostShown = 6

func (s Station) predictions(r record.Record) (all []Prediction) {
	for _, written := range s.Sheet.Predictions() {
		p := Prediction{Prediction: written, Answer: r.Answer(s.Sheet.Name, record.Prediction, written.Text)}
		if at := slices.IndexFunc(s.Steps, func(step StepResult) bool { return step.Number == p.Step }); at >= 0 {
			p.settle(s.Steps[at])
		}
		all = append(all, p)
	}
	return all
}

func (p *Prediction) settle(step StepResult) {
	p.Late = p.Answer != nil && !step.Began.IsZero() && p.Answer.At.After(step.Began)
	p.Settled = step.State == Done
	if !p.Settled {
		return
	}
	if at := slices.IndexFunc(p.Options, func(o worksheet.Option) bool { return o.Correct }); at >= 0 {
		p.Outcome = p.Options[at].Text
	}
	for _, t := range step.tasks {
		if t.done == nil {
			continue
		}
		if len(p.Shows) == 0 {
			p.Events = nil
		}
		for i, e := range t.done.events {
			if len(p.Shows) == 0 || slices.Contains(p.Shows, e.Name) {
				p.Events = append(p.Events, t.abridged(t.done.read(i)))
			}
		}
	}
	if extra := len(p.Events) - mostShown; extra > 0 {
		p.Events = slices.Replace(p.Events, mostShown/2, mostShown/2+extra, "...")
	}
}

// abridged keeps the fields that the worksheet writes for events of that name, which are those that matter.
func (t *task) abridged(e event.Event) string {
	kept := slices.DeleteFunc(slices.Clone(e.Fields), func(field event.Field) bool {
		return !slices.ContainsFunc(t.Expected, func(expected worksheet.Expected) bool {
			_, written := expected.Event.Lookup(field.Key)
			return written && expected.Event.Name == e.Name
		})
	})
	if len(kept) > 0 {
		e.Fields = kept
	}
	return e.String()
}
