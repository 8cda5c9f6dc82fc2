//go:build full

package e2e

import (
	"fmt"
	"testing"

	"acklab/internal/check"
)

const (
	validated = "if err := order.Validate(); err != nil { return session.Rollback(err) }\n"
	declined  = "if errors.Is(err, kit.ErrDeclined) { session.Report(order, err) } else if err != nil { return session.Rollback(err) }\nreturn session.Commit()"
	quote     = "kit.Delivery{Priority: 5, TimeToLive: 1500 * time.Millisecond}"
)

// answers are function bodies, each with the words that the check must say of it; none for a right one.
var answers = map[string][][2]string{
	"deadletters/worker.go": {
		{"err := order.Validate()\nif err == nil { err = session.Work(order) }\nif err == nil { return session.Commit() }\nreturn session.Rollback(err)", ""},
		{"_ = session.Work(order)\n" + validated + "return session.Commit()", "order-2 was shipped although it is invalid"},
		{validated + "_ = session.Work(order)\nreturn session.Commit()", "order-1 was lost: it was committed although its work had not been done"},
		{"if order.Validate() != nil { return nil }\nreturn session.Commit()", "without calling Commit or Rollback"},
		{"if err := order.Validate(); err != nil { _ = session.Rollback(err) }\n_ = session.Work(order)\nreturn session.Commit()", "Write return before"},
		{"return order.Validate(", "Your code does not compile"},
		{"var none []int\nreturn session.Rollback([]error{}[len(none)])", "panicked at exercises/deadletters/"},
		{"select {}", "Your code hangs"},
		{"for { _ = session.Work(order) }", "Your code never finishes"},
	},
	"deadletters/replay.go": {
		{`_ = letter.SetField("priorityClass", "express"); letter.SetHeader("priorityClass", "express"); session.Send(letter); return session.Commit()`, ""},
		{`_ = letter.SetField("priorityClass", "standard"); letter.SetHeader("priorityClass", "standard"); session.Send(letter); return session.Commit()`, "your repair changed it"},
		{`_ = letter.SetField("priorityClass", "standard"); session.Send(letter); return session.Commit()`, "order-2 was repaired in its body only"},
		{`err := session.Commit(); session.Send(letter); return err`, "order-1 was lost"},
	},
	"ackmodes/batch.go": {
		{"var good []*kit.Order\nfor _, o := range orders { if session.Work(o) == nil { good = append(good, o) } }\nfor _, o := range good { _ = session.Acknowledge(o) }\nreturn nil", ""},
		{"for _, o := range orders { if session.Work(o) != nil { break }; _ = session.Acknowledge(o) }\nreturn nil", "order-3 is good, but was never worked on"},
		{"for _, o := range orders { if o.Validate() == nil { _ = session.Acknowledge(o); _ = session.Work(o) } }\nreturn nil", "acknowledged before its work was done"},
	},
	"persistence/options.go": {
		{"return kit.Delivery{Persistent: true}, " + quote, ""},
		{"return kit.Delivery{}, " + quote, "The order was lost when the broker crashed"},
		{"return kit.Delivery{Persistent: true, TimeToLive: time.Hour}, " + quote, "The order has a time to live"},
	},
	"redeliverydelay/policy.go": {
		{"return kit.Policy{MaxAttempts: 5, Delay: time.Second / 4, Multiplier: 4, MaxDelay: time.Second}", ""},
		{"return kit.Policy{MaxAttempts: 5, Delay: time.Second}", "The first retry comes after 1s"},
		{"return kit.Policy{MaxAttempts: 4, Delay: time.Second / 5, Multiplier: 3}", "Keep an attempt spare"},
	},
	"onceonly/worker.go": {
		{"err := session.WorkOnce(order, \"charge/\"+order.BusinessID)\n" + declined, ""},
		{"err := session.WorkOnce(order, order.MessageID)\n" + declined, "it was sent twice, with one business ID and two message IDs"},
		{"_ = errors.New\nif err := session.WorkOnce(order, order.BusinessID); err != nil { session.Report(order, err) }\nreturn session.Commit()", "although its fault would have passed"},
		{"var err error\nif !seen[order.BusinessID] { err = session.Work(order); seen[order.BusinessID] = err == nil }\n" + declined +
			"}\nvar seen = map[string]bool{}\nfunc _() {", "the new worker did not know of the first charge"},
	},
}

// Not in parallel with other tests: each links a binary, and the check takes long silence for a hang.
func TestOtherAnswersGetTheRightVerdict(t *testing.T) {
	for _, exercise := range check.Exercises() {
		for i, answer := range answers[exercise.File] {
			t.Run(fmt.Sprint(exercise.Station, "-", exercise.Part, "-", i), func(t *testing.T) {
				t.Parallel()
				l, command := answering(t, exercise.File, answer[0]), "check "+exercise.Station+" --part "+exercise.Part
				if answer[1] == "" {
					l.ok(command)
				} else {
					l.run(command).explains(answer[1])
				}
			})
		}
	}
}
