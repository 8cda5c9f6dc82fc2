package event

import "time"

// The events about transcripts, exercises and the guide.

// TranscriptResult is what a replay that ran has to show.
type TranscriptResult struct {
	File     string        `key:"file"`
	Commands int           `key:"commands"`
	Duration time.Duration `key:"ms"`
}

// TranscriptPassed is a replay that matched.
type TranscriptPassed struct {
	kind `event:"PASS"`
	TranscriptResult
}

// TranscriptFailed is a replay that did not.
type TranscriptFailed struct {
	kind `event:"FAIL"`
	TranscriptResult
}

// TranscriptSkipped is a file that was not replayed.
type TranscriptSkipped struct {
	kind   `event:"SKIP"`
	File   string `key:"file"`
	Reason string `key:"reason"`
}

// TranscriptUpdated is a file whose expected events were rewritten.
type TranscriptUpdated struct {
	kind     `event:"UPDATED"`
	File     string `key:"file"`
	Commands int    `key:"commands"`
}

// Run counts the replays.
type Run struct {
	kind    `event:"RUN"`
	Passed  int `key:"passed"`
	Failed  int `key:"failed"`
	Skipped int `key:"skipped"`
}

// Trial names one run of an exercise.
type Trial struct {
	Name   string `key:"trial"`
	Number int    `key:"number,optional"`
	Point  string `key:"point,optional"`
	Order  string `key:"order,optional"`
	Step   string `key:"step,optional"`
}

// TrialSkipped is a trial that could not apply, and so showed nothing.
type TrialSkipped struct {
	kind `event:"SKIP"`

	Trial
	Reason string `key:"reason"`
}

// Call is one step of a worker on trial: a request to the shop, or over a link.
type Call struct {
	kind `event:"CALL"`
	Subject
	To   string `key:"to"`
	Step int    `key:"step"`
}

// Fault is something other than a kill that a check does to its worker.
type Fault struct {
	kind `event:"FAULT"`
	Subject
	Reason string `key:"reason"`
}

// TrialPassed is a trial in which the promise held.
type TrialPassed struct {
	kind `event:"PASS"`
	Trial
}

// TrialFailed is a trial in which it did not.
type TrialFailed struct {
	kind `event:"FAIL"`
	Trial
	Problem string `key:"problem"`
}

// Checked counts the trials.
type Checked struct {
	kind    `event:"CHECKED"`
	Station string `key:"station"`
	Passed  int    `key:"passed"`
	Failed  int    `key:"failed"`
	Seed    int    `key:"seed"`
	Skipped int    `key:"skipped,optional"`
}

// GuideReady says where the guide serves.
type GuideReady struct {
	kind `event:"GUIDE_READY"`
	URL  string `key:"url"`
}

// GuideExported is the guide, written as a static site.
type GuideExported struct {
	kind  `event:"GUIDE_EXPORTED"`
	Path  string `key:"path"`
	Files int    `key:"files"`
}

// ExerciseSkipped is an exercise that `check --all` could not judge on this machine.
type ExerciseSkipped struct {
	kind    `event:"SKIP"`
	Station string `key:"station"`
	Part    string `key:"part"`
	Reason  string `key:"reason"`
}

// CourseCreated is a new course's folder.
type CourseCreated struct {
	kind `event:"COURSE_CREATED"`
	Path string `key:"path"`
}

// CoursePacked is a student ZIP with a course.
type CoursePacked struct {
	kind     `event:"COURSE_PACKED"`
	Path     string `key:"path"`
	Stations int    `key:"stations"`
	SHA256   string `key:"sha256"`
}
