package kit

import (
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"strings"
)

// Course is one set of answers: the student's, or the worked ones.
type Course struct {
	Training bool // these are the student's

	Handle      Handler // s06 consume
	Replay      Handler // replay
	HandleOnce  Handler // s09 consume
	HandleBatch func(session BatchSession, orders []*Order) error
	Options     func() (order, quote Delivery)
	Policy      func() Policy
	Relay       Relay
	Apply       SequenceHandler

	XAWorker fs.FS // the sources of the lab's Java worker; nil in a student's build
}

// Guard runs an answer, and turns its panic into a sentence that says where.
func Guard(answer func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("The code panicked%s: %v. Mend that line, and run this again.", panicSite(), cause)
		}
	}()
	return answer()
}

func panicSite() string {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if inExercises, ok := strings.CutPrefix(frame.Function, "acklab/exercises/"); ok {
			folder, _, _ := strings.Cut(inExercises, ".")
			return fmt.Sprintf(" at exercises/%s/%s:%d", folder, path.Base(frame.File), frame.Line)
		}
	}
	return ""
}
