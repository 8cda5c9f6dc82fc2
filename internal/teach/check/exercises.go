package check

import (
	"context"
	"slices"

	"acklab/internal/crashtest"
	"acklab/internal/kit"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/evidence"
	"acklab/internal/shop/order"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/training"
)

// Exercise is one function that a student writes, and how it is judged.
type Exercise struct {
	Name, Part string // Name is what a worksheet's front matter gives
	training.Answer
	Scenario string
	Promise  string // all that is judged; the starter's comment has the same words

	Run  func(context.Context, scenario.LaneRun, ExerciseOptions) error // what `lab exercise` does
	Role string                                                         // the command that the evidence takes that run for

	Trials []string // of a service's, for a worker that meets those

	keeps  crashtest.Promise
	own    bool     // a course defines it
	batch  bool     // the handler gets several deliveries at once
	faults []string // its trials beyond Clean and Crash
	play   func(context.Context, *trial) error

	program asProgram
	// SettingsFile is set if an answer that is not in Go is only this file, with nothing to build or to start.
	SettingsFile string
}

// The parts of the dead-letters exercise.
const (
	MainPart   = "main"
	ReplayPart = "replay"
)

// Production is the exercise that has no Go version, but a sample worker.
const Production = "production"

// Exercises lists them all.
func Exercises() []Exercise {
	const handler = "(kit.Session, *kit.Order) error"
	workFaults := []string{crashtest.FailingWork, crashtest.EndlessFault}
	return []Exercise{
		{
			Name: "dead-letters", Part: MainPart, Scenario: order.Retry,
			Answer: training.Answer{File: "deadletters/worker.go", Function: "Handle", Signature: handler},
			Promise: "Every valid order is shipped, and again only after a crash. It goes back only when its work fails, " +
				"and ends in the DLQ only if that keeps failing. An invalid order is never shipped, and ends in the DLQ. " +
				"Nothing is reported.",
			Run: runHandler(func(c kit.Course) kit.Handler { return c.Handle }), Role: evidence.Consume,
			keeps: crashtest.Promise{Invalid: true, Thrifty: true}, faults: workFaults, play: playHandler,
		},
		{
			Name: "dead-letters", Part: ReplayPart, Scenario: order.Retry,
			Answer: training.Answer{File: "deadletters/replay.go", Function: "Replay", Signature: handler},
			Promise: "Each dead letter leaves the DLQ and becomes exactly one order, whatever crashes. " +
				"An invalid one gets the priorityClass " +
				`"standard", in its header and its body, and nothing else changes. Nothing is shipped or reported.`,
			Run: runReplay, Role: evidence.Replay, play: playReplay,
		},
		{
			Name: "ack-modes", Part: MainPart, Scenario: order.Retry,
			Answer: training.Answer{
				File: "ackmodes/batch.go", Function: "HandleBatch", Signature: "(kit.BatchSession, []*kit.Order) error",
			},
			Promise: "In a batch of any size, every valid order is shipped and acknowledged, " +
				"and shipped again only after a crash. " +
				"An order goes back only when its own work fails, and ends in the DLQ if that keeps failing, " +
				"as an invalid one's does.",
			Run: runBatch, Role: evidence.Consume,
			keeps: crashtest.Promise{Invalid: true, Thrifty: true}, batch: true, faults: workFaults, play: playHandler,
		},
		{
			Name: "persistence", Part: MainPart, Scenario: order.Acknowledgement,
			Answer: training.Answer{
				File: "persistence/options.go", Function: "Options", Signature: "() (order, quote kit.Delivery)",
			},
			Promise: "The order outlives the broker, and never expires. The quote lives for exactly two seconds, " +
				"is never written to disk, and goes ahead of the order.",
			Run: runOptions, Role: evidence.Produce, play: playPersistence,
			program: asProgram{points: brokerCrash, play: playProducer, run: runProducer},
		},
		{
			Name: "redelivery-delay", Part: MainPart, Scenario: order.Acknowledgement,
			Answer: training.Answer{File: "redeliverydelay/policy.go", Function: "Policy", Signature: "() kit.Policy"},
			Promise: "An order outlasts an outage of 1.5 s, even if its worker also crashes once. It gets at most 5 attempts, " +
				"its first retry comes within 250 ms, and no wait exceeds 2 s. " +
				"Times are whole milliseconds, and the multiplier is from 1 to 1000.",
			Run: runPolicy, Role: "policy", play: playOutage,
			program:      asProgram{play: playAddressSetting, run: runAddressSetting},
			SettingsFile: addressSettingFile,
		},
		{
			Name: "once-only", Part: MainPart, Scenario: order.OnceOnly,
			Answer: training.Answer{File: "onceonly/worker.go", Function: "Handle", Signature: handler},
			Promise: "Every valid order is charged exactly once, whatever crashes or is sent twice. " +
				"It goes back only when its work fails, " +
				"and ends in the DLQ only if that keeps failing. An invalid order is never charged, and ends in the DLQ. " +
				"A declined one is not retried and gets one notice; no other gets any.",
			Run: runHandler(func(c kit.Course) kit.Handler { return c.HandleOnce }), Role: evidence.Consume,
			keeps:  crashtest.Promise{Once: true, Invalid: true, Declined: true, Thrifty: true},
			faults: workFaults, play: playHandler,
		},
		outboxExercise(), orderingExercise(), xaExercise(),
		{
			Name: Production, Part: MainPart, Scenario: order.OnceOnly, keeps: crashtest.Promise{Once: true},
			Trials: []string{
				crashtest.Crash, crashtest.Shutdown, crashtest.Disconnect, crashtest.Hang, crashtest.Outage,
				crashtest.PoisonTrial, crashtest.Race,
			},
		},
	}
}

// Answers lists the functions that a student's build must have.
func Answers() []training.Answer {
	var answers []training.Answer
	for _, e := range Exercises() {
		if e.File != "" {
			answers = append(answers, e.Answer)
		}
	}
	return answers
}

// AnswerFiles lists the files of those functions, under exercises/.
func AnswerFiles() []string {
	var files []string
	for _, answer := range Answers() {
		files = append(files, answer.File)
	}
	return files
}

// Keeps is the promise of the exercise's worker. Any other exercise has trials of its own, or is only in Go.
func (e Exercise) Keeps() (promise crashtest.Promise, isWorker bool) {
	return e.keeps, e.own || e.keeps != crashtest.Promise{}
}

// Own is an exercise that a course defines: a worker that is held to one of the Promises.
func Own(name, promise string, trials []string) Exercise {
	return Exercise{
		Name: name, Part: MainPart, Scenario: order.Retry, Trials: trials, keeps: crashtest.Promises[promise], own: true,
	}
}

// Find returns a station's exercise.
func Find(name, part string) (Exercise, error) {
	all := Exercises()
	if i := slices.IndexFunc(all, func(e Exercise) bool { return e.Name == name && e.Part == part }); i >= 0 {
		return all[i], nil
	}
	if part != MainPart {
		return Exercise{}, exit.Errorf(exit.Usage, "Only dead-letters has a second part. Leave out --part.")
	}
	return Exercise{}, exit.Errorf(exit.Usage, "%s has no exercise. Try `lab check dead-letters`.", name)
}
