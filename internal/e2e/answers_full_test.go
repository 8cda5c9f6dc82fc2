//go:build full

package e2e

import (
	"fmt"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
)

const (
	validated = "if err := order.Validate(); err != nil { return session.Rollback(err) }\n"
	shipped   = "if err := session.Work(order); err != nil { return session.Rollback(err) }\n"
	charged   = "err := session.WorkOnce(order, order.BusinessID)\n"
	declined  = "if errors.Is(err, kit.ErrDeclined) { session.Report(order, err) } else if err != nil { return session.Rollback(err) }\nreturn session.Commit()"
	repaired  = `if letter.Validate() != nil { _ = letter.SetField("priorityClass", "standard"); letter.SetHeader("priorityClass", "standard") }` + "\n"
	resent    = "session.Send(letter); return session.Commit()"
	quote     = "kit.Delivery{Priority: 5, TimeToLive: 2000 * time.Millisecond}"
)

// answer is a function body, with what the check must find in it and say of it; nothing for a right one.
type answer struct {
	body    string
	problem crashtest.Problem
	says    string
}

// answers are listed by the exercise's file. A station's own test file may add to them in init.
var answers = map[string][]answer{
	"deadletters/worker.go": {
		{"err := order.Validate()\nif err == nil { if err = session.Work(order); err != nil { err = session.Work(order) } }\n" +
			"if err == nil { return session.Commit() }\nreturn session.Rollback(err)", "", ""},
		{`if order.BusinessID == "job-2" { return session.Rollback(nil) }` + "\n" + shipped + "return session.Commit()", crashtest.InvalidWorked, "it is invalid"},
		{"_ = session.Work(order)\n" + validated + "return session.Commit()", crashtest.InvalidWorked, "validate first"},
		{validated + shipped + shipped + "return session.Commit()", crashtest.Doubled, "more than once for one delivery"},
		{validated + "_ = session.Work(order)\nreturn session.Commit()", crashtest.Lost, "order-1 was lost: it was committed although its work had not been done"},
		{validated + "if session.Work(order) != nil { session.Send(order) }\nreturn session.Commit()", crashtest.Stuck, "attempt limit can end none"},
		{validated + "if err := session.Work(order); err != nil { if failed[order.BusinessID]++; failed[order.BusinessID] < 3 { return session.Rollback(err) } }\n" +
			"return session.Commit() }\nvar failed = map[string]int{}\nfunc _() {", crashtest.Lost, "its work kept failing"},
		{"if !seen[order.BusinessID] { seen[order.BusinessID] = true; return session.Rollback(nil) }\n" + validated + shipped +
			"return session.Commit() }\nvar seen = map[string]bool{}\nfunc _() {", crashtest.Retried, "nothing was wrong with it"},
		{validated + shipped + "session.Report(order, nil)\nreturn session.Commit()", crashtest.Misreported, "only for a declined card"},
		{"if order.Validate() != nil { return nil }\nreturn session.Commit()", crashtest.Stuck, "without calling Commit or Rollback"},
		{"if err := order.Validate(); err != nil { _ = session.Rollback(err) }\n_ = session.Work(order)\nreturn session.Commit()", crashtest.InvalidWorked, "Write return before"},
		{"var none []int\nreturn session.Rollback([]error{}[len(none)])", crashtest.Stuck, "panicked at exercises/deadletters/"},
		{validated + "if shipments++; session.Work(order) != nil && shipments < 7 { return session.Rollback(nil) }\n" +
			"return session.Commit() }\nvar shipments int\nfunc _() {", crashtest.Lost, "its work had not been done"},
		{`order.SetHeader("priorityClass", "standard")` + "\n" + validated + shipped + "return session.Commit()",
			crashtest.InvalidWorked, `its priorityClass header is "bulk"`},
		{"select {}", crashtest.Stuck, "Your code hangs"},
		{"for { _ = session.Work(order) }", crashtest.Stuck, "Your code never finishes"},
	},
	"deadletters/replay.go": {
		{`if letter.Validate() != nil { letter.SetHeader("priorityClass", "standard"); letter.SetHeader("repaired", "yes") }` + "\n" + repaired + resent, "", ""},
		{`_ = letter.SetField("priorityClass", "express"); letter.SetHeader("priorityClass", "express"); ` + resent,
			crashtest.Altered, "order-1 was a valid order, and your repair changed it"},
		{`_ = letter.SetField("priorityClass", "standard"); letter.SetHeader("priorityClass", "standard"); ` + resent, crashtest.Altered, "your repair changed it"},
		{`if letter.Validate() != nil { letter.SetHeader("priorityClass", "standard") }; ` + resent, crashtest.Altered, "priorityClass is"},
		{repaired + `_ = letter.SetField("order", "order-0"); ` + resent, crashtest.Altered, "changed"},
		{repaired + "_ = session.Work(letter); " + resent, crashtest.Doubled, "A replay only sends"},
		{`err := session.Commit(); session.Send(letter); return err`, crashtest.Lost, "order-1 was lost"},
	},
	"ackmodes/batch.go": {
		{"var good []*kit.Order\nfor i := range orders { if o := orders[len(orders)-1-i]; o.Validate() == nil && session.Work(o) == nil { good = append(good, o) } }\n" +
			"for _, o := range good { _ = session.Acknowledge(o) }\nreturn nil", "", ""},
		{"for _, o := range orders { if session.Work(o) != nil { break }; _ = session.Acknowledge(o) }\nreturn nil", crashtest.Dead, "Carry on after a failure"},
		{"for _, o := range orders { if o.Validate() != nil { continue }; if session.Work(o) != nil { break }\n" +
			"_ = session.Acknowledge(o) }\nreturn nil", crashtest.Retried, "nothing was wrong with it"},
		{"for _, o := range orders[:min(len(orders), 10)] {\n" +
			"if session.Work(o) == nil { _ = session.Acknowledge(o) } }\nreturn nil",
			crashtest.Retried, "nothing was wrong with it"},
		{"for _, o := range orders { if session.Work(o) == nil && session.Work(o) == nil { _ = session.Acknowledge(o) } }\nreturn nil", crashtest.Doubled, "shipped 2 times"},
		{"for _, o := range orders { if o.Validate() == nil { _ = session.Acknowledge(o); _ = session.Work(o) } }\nreturn nil", crashtest.Lost, "acknowledged before its work was done"},
	},
	"persistence/options.go": {
		{"return kit.Delivery{Persistent: true}, " + quote, "", ""},
		{"return kit.Delivery{}, " + quote, crashtest.Lost, "The order was lost when the broker crashed"},
		{"return kit.Delivery{Persistent: true, TimeToLive: time.Hour}, " + quote, crashtest.Settings, "The order has a time to live"},
		{"return kit.Delivery{Persistent: true}, kit.Delivery{Priority: 5, TimeToLive: time.Second}", crashtest.Settings, "expires after 1s"},
	},
	"redeliverydelay/policy.go": {
		{"return kit.Policy{MaxAttempts: 5, Delay: time.Second / 4, Multiplier: 4, MaxDelay: time.Second}", "", ""},
		{"return kit.Policy{MaxAttempts: 5, Delay: time.Second}", crashtest.Settings, "The first retry comes after 1s"},
		{"return kit.Policy{MaxAttempts: 4, Delay: time.Second / 5, Multiplier: 3}", crashtest.Dead, "Keep an attempt spare"},
	},
	"onceonly/worker.go": {
		{"err := order.Validate()\nif err == nil { err = session.WorkOnce(order, \"charge/\"+order.BusinessID) }\n" + declined, "", ""},
		{"if order.Validate() != nil { wary = true; return session.Rollback(nil) }\n" + charged +
			"if errors.Is(err, kit.ErrDeclined) && !wary { return session.Commit() }\nwary = false\n" + declined +
			"}\nvar wary bool\nfunc _() {", crashtest.Unreported, "nobody was told"},
		{charged + declined, crashtest.InvalidWorked, "it is invalid"},
		{validated + "err := session.WorkOnce(order, order.MessageID)\n" + declined, crashtest.Doubled, "it was sent twice, with one business ID and two message IDs"},
		{validated + "err := session.WorkOnce(order, order.BusinessID[:4])\n" + declined, crashtest.Lost, "its key is the same as another order's"},
		{validated + "_ = errors.New\nif err := session.WorkOnce(order, order.BusinessID); err != nil { session.Report(order, err) }\nreturn session.Commit()",
			crashtest.Lost, "although its fault would have passed"},
		{validated + charged + "if err != nil && !errors.Is(err, kit.ErrDeclined) { return session.Rollback(err) }\nreturn session.Commit()", crashtest.Unreported, "nobody was told"},
		{validated + "var err error\nif !seen[order.BusinessID] { err = session.Work(order); seen[order.BusinessID] = err == nil }\n" + declined +
			"}\nvar seen = map[string]bool{}\nfunc _() {", crashtest.Doubled, "the new worker did not know of the first charge"},
	},
}

// Not in parallel with other tests: each links a binary, and the check takes long silence for a hang.
func TestOtherAnswersGetTheRightVerdict(t *testing.T) {
	for _, exercise := range goExercises() {
		for i, answer := range answers[exercise.File] {
			t.Run(fmt.Sprint(exercise.Name, "-", exercise.Part, "-", i), func(t *testing.T) {
				t.Parallel()
				l, command := student(t).answers(exercise.File, answer.body), checkCommand(exercise)
				for _, seed := range seedsFrom(i, *answerSeeds) {
					checked := l.run(fmt.Sprint(command, " --seed ", seed))
					if answer.problem == "" {
						checked.is(exit.OK)
						continue
					}
					checked.finds(answer.problem).explains(answer.says)
					command = checkCommand(exercise) + onlyTrialOf(checked.Named("FAIL")[0])
				}
			})
		}
	}
}

// onlyTrialOf gives the flags that repeat a failed trial: on every further seed, the very same one must fail.
func onlyTrialOf(failure event.Event) string {
	if failure.Get("trial") == crashtest.Crash {
		return " --crash-at " + failure.Get("number")
	}
	return " --trial " + failure.Get("trial")
}

func TestSolutionsPassAndStartersFailOnFurtherSeeds(t *testing.T) {
	if *answerSeeds == 1 {
		t.Skip("TestEachSolutionPassesAndEachStarterFails has the first seed")
	}
	for _, exercise := range goExercises() {
		t.Run(exercise.Name+"-"+exercise.Part, func(t *testing.T) {
			t.Parallel()
			l := student(t)
			for _, seed := range seedsFrom(2, *answerSeeds) {
				command := fmt.Sprint(checkCommand(exercise), " --seed ", seed)
				l.run(command).is(exit.Failure).explains(starterComplaints[exercise.File])
				l.ok(command + " --solution")
			}
		})
	}
}
