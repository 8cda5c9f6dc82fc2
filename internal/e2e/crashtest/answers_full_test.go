//go:build full

package crashtest_test

import (
	"fmt"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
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
		{"err := order.Validate()\nif err == nil { if err = session.Work(order); " +
			"err != nil { err = session.Work(order) } }\n" +
			"if err == nil { return session.Commit() }\nreturn session.Rollback(err)", "", ""},
		{
			`if order.BusinessID == "job-2" { return session.Rollback(nil) }` + "\n" + e2e.Shipped + "return session.Commit()",
			crashtest.InvalidWorked, "it is invalid",
		},
		{"_ = session.Work(order)\n" + e2e.Validated + "return session.Commit()", crashtest.InvalidWorked, "validate first"},
		{
			e2e.Validated + e2e.Shipped + e2e.Shipped + "return session.Commit()", crashtest.Doubled,
			"more than once for one delivery",
		},
		{
			e2e.Validated + "_ = session.Work(order)\nreturn session.Commit()", crashtest.Lost,
			"order-1 was lost: it was committed although its work had not been done",
		},
		{
			e2e.Validated + "if session.Work(order) != nil { session.Send(order) }\nreturn session.Commit()", crashtest.Stuck,
			"attempt limit can end none",
		},
		{e2e.Validated + "if err := session.Work(order); err != nil { if failed[order.BusinessID]++; " +
			"failed[order.BusinessID] < 3 { return session.Rollback(err) } }\n" +
			"return session.Commit() }\nvar failed = map[string]int{}\nfunc _() {", crashtest.Lost, "its work kept failing"},
		{"if !seen[order.BusinessID] { seen[order.BusinessID] = true; " +
			"return session.Rollback(nil) }\n" + e2e.Validated + e2e.Shipped +
			"return session.Commit() }\nvar seen = map[string]bool{}\nfunc _() {", crashtest.Retried,
			"nothing was wrong with it"},
		{
			e2e.Validated + e2e.Shipped + "session.Report(order, nil)\nreturn session.Commit()", crashtest.Misreported,
			"only for a declined card",
		},
		{
			"if order.Validate() != nil { return nil }\nreturn session.Commit()",
			crashtest.Stuck, "without calling Commit or Rollback",
		},
		{
			"if err := order.Validate(); err != nil { _ = session.Rollback(err) }\n_ = session.Work(order)\n" +
				"return session.Commit()", crashtest.InvalidWorked, "Write return before",
		},
		{
			"var none []int\nreturn session.Rollback([]error{}[len(none)])",
			crashtest.Stuck, "panicked at exercises/deadletters/",
		},
		{e2e.Validated + "if shipments++; session.Work(order) != nil && shipments < 7 { return session.Rollback(nil) }\n" +
			"return session.Commit() }\nvar shipments int\nfunc _() {", crashtest.Lost, "its work had not been done"},
		{`order.SetHeader("priorityClass", "standard")` + "\n" + e2e.Validated + e2e.Shipped + "return session.Commit()",
			crashtest.InvalidWorked, `its priorityClass header is "bulk"`},
		{"select {}", crashtest.Stuck, "Your code hangs"},
		{"for { _ = session.Work(order) }", crashtest.Stuck, "Your code never finishes"},
	},
	"deadletters/replay.go": {
		{
			`if letter.Validate() != nil { letter.SetHeader("priorityClass", "standard"); ` +
				`letter.SetHeader("repaired", "yes") }` + "\n" + e2e.Repaired + e2e.Resent, "", "",
		},
		{`_ = letter.SetField("priorityClass", "express"); letter.SetHeader("priorityClass", "express"); ` + e2e.Resent,
			crashtest.Altered, "order-1 was a valid order, and your repair changed it"},
		{
			`_ = letter.SetField("priorityClass", "standard"); letter.SetHeader("priorityClass", "standard"); ` + e2e.Resent,
			crashtest.Altered, "your repair changed it",
		},
		{
			`if letter.Validate() != nil { letter.SetHeader("priorityClass", "standard") }; ` + e2e.Resent, crashtest.Altered,
			"priorityClass is",
		},
		{e2e.Repaired + `_ = letter.SetField("order", "order-0"); ` + e2e.Resent, crashtest.Altered, "changed"},
		{e2e.Repaired + "_ = session.Work(letter); " + e2e.Resent, crashtest.Doubled, "A replay only sends"},
		{`err := session.Commit(); session.Send(letter); return err`, crashtest.Lost, "order-1 was lost"},
	},
	"ackmodes/batch.go": {
		{"var good []*kit.Order\nfor i := range orders { if o := orders[len(orders)-1-i]; " +
			"o.Validate() == nil && session.Work(o) == nil { good = append(good, o) } }\n" +
			"for _, o := range good { _ = session.Acknowledge(o) }\nreturn nil", "", ""},
		{
			"for _, o := range orders { if session.Work(o) != nil { break }; _ = session.Acknowledge(o) }\nreturn nil",
			crashtest.Dead, "Carry on after a failure",
		},
		{"for _, o := range orders { if o.Validate() != nil { continue }; if session.Work(o) != nil { break }\n" +
			"_ = session.Acknowledge(o) }\nreturn nil", crashtest.Retried, "nothing was wrong with it"},
		{"for _, o := range orders[:min(len(orders), 10)] {\n" +
			"if session.Work(o) == nil { _ = session.Acknowledge(o) } }\nreturn nil",
			crashtest.Retried, "nothing was wrong with it"},
		{
			"for _, o := range orders { if session.Work(o) == nil && session.Work(o) == nil { _ = session.Acknowledge(o) } " +
				"}\nreturn nil", crashtest.Doubled, "shipped 2 times",
		},
		{
			"for _, o := range orders { if o.Validate() == nil { _ = session.Acknowledge(o); " +
				"_ = session.Work(o) } }\nreturn nil", crashtest.Lost, "acknowledged before its work was done",
		},
	},
	"persistence/options.go": {
		{"return kit.Delivery{Persistent: true}, " + e2e.Quote, "", ""},
		{"return kit.Delivery{}, " + e2e.Quote, crashtest.Lost, "The order was lost when the broker crashed"},
		{
			"return kit.Delivery{Persistent: true, TimeToLive: time.Hour}, " + e2e.Quote, crashtest.Settings,
			"The order has a time to live",
		},
		{
			"return kit.Delivery{Persistent: true}, kit.Delivery{Priority: 5, TimeToLive: time.Second}",
			crashtest.Settings, "expires after 1s",
		},
	},
	"redeliverydelay/policy.go": {
		{"return kit.Policy{MaxAttempts: 5, Delay: time.Second / 4, Multiplier: 4, MaxDelay: time.Second}", "", ""},
		{"return kit.Policy{MaxAttempts: 5, Delay: time.Second}", crashtest.Settings, "The first retry comes after 1s"},
		{"return kit.Policy{MaxAttempts: 4, Delay: time.Second / 5, Multiplier: 3}", crashtest.Dead, "Keep an attempt spare"},
	},
	"onceonly/worker.go": {
		{
			"err := order.Validate()\nif err == nil { err = session.WorkOnce(order, \"charge/\"+order.BusinessID) }\n" +
				e2e.Declined, "", "",
		},
		{"if order.Validate() != nil { wary = true; return session.Rollback(nil) }\n" + e2e.Charged +
			"if errors.Is(err, kit.ErrDeclined) && !wary { return session.Commit() }\nwary = false\n" + e2e.Declined +
			"}\nvar wary bool\nfunc _() {", crashtest.Unreported, "nobody was told"},
		{e2e.Charged + e2e.Declined, crashtest.InvalidWorked, "it is invalid"},
		{
			e2e.Validated + "err := session.WorkOnce(order, order.MessageID)\n" + e2e.Declined, crashtest.Doubled,
			"it was sent twice, with one business ID and two message IDs",
		},
		{
			e2e.Validated + "err := session.WorkOnce(order, order.BusinessID[:4])\n" + e2e.Declined, crashtest.Lost,
			"its key is the same as another order's",
		},
		{e2e.Validated + "_ = errors.New\nif err := session.WorkOnce(order, order.BusinessID); " +
			"err != nil { session.Report(order, err) }\nreturn session.Commit()",
			crashtest.Lost, "although its fault would have passed"},
		{
			e2e.Validated + e2e.Charged +
				"if err != nil && !errors.Is(err, kit.ErrDeclined) { return session.Rollback(err) }\n" +
				"return session.Commit()", crashtest.Unreported, "nobody was told",
		},
		{e2e.Validated + "var err error\nif !seen[order.BusinessID] { err = session.Work(order); " +
			"seen[order.BusinessID] = err == nil }\n" + e2e.Declined +
			"}\nvar seen = map[string]bool{}\nfunc _() {", crashtest.Doubled, "the new worker did not know of the first charge"},
	},
}

// Not in parallel with other tests: each links a binary, and the check takes long silence for a hang.
// Short of a release, only the first answer with each problem is tried.
func TestOtherAnswersGetTheRightVerdict(t *testing.T) {
	tried := map[crashtest.Problem]bool{}
	for _, exercise := range goExercises() {
		for i, answer := range answers[exercise.File] {
			t.Run(fmt.Sprint(exercise.Name, "-", exercise.Part, "-", i), func(t *testing.T) {
				if tried[answer.problem] {
					e2e.LeaveToRelease(t)
				}
				tried[answer.problem] = true
				t.Parallel()
				l, command := answersIn(e2e.Student(t), exercise.File, answer.body), checkCommand(exercise)
				for _, seed := range seedsFrom(i, *answerSeeds) {
					checked := l.Exec(fmt.Sprint(command, " --seed ", seed))
					if answer.problem == "" {
						checked.Is(exit.OK)
						continue
					}
					checked.Finds(answer.problem).Explains(answer.says)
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
			l := e2e.Student(t)
			for _, seed := range seedsFrom(2, *answerSeeds) {
				command := fmt.Sprint(checkCommand(exercise), " --seed ", seed)
				l.Exec(command).Is(exit.Failure).Explains(e2e.StarterComplaints[exercise.File])
				l.OK(command + " --solution")
			}
		})
	}
}
