package cli

import (
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/progress"
	"acklab/internal/teach/record"
)

// recordRun listens to a command of the course, if the student is recording. a.endRun then adds it to the record.
func (a *app) recordRun(cmd *cobra.Command, args []string) {
	if !isRecording() {
		return
	}
	prefix, _ := a.ownPrefix()
	namespace, err := a.namespace()
	run := record.CommandRun{Words: strings.Fields(cmd.CommandPath())[1:], Namespace: namespace.Name()}
	if err != nil || len(run.Words) == 0 {
		return
	}
	if len(args) > 0 && cmd.Name() != "evidence" { // Any of an order's names finds its evidence.
		run.Words = append(run.Words, progress.Neutral(args[0], prefix))
	}
	if run.Words[0] == "queue" && !a.given("namespace") {
		run.Namespace = "default" // LAB_NAMESPACE means nothing to it.
	}
	if c, err := a.course(); err != nil {
		a.say("Warning: this will not be recorded, as the course cannot be read. %v", err)
		return
	} else if !progress.Concerns(c, run) {
		return
	}
	var adding sync.Mutex
	began := time.Now()
	a.listener = func(e event.Event) {
		adding.Lock()
		defer adding.Unlock()
		run.Add(progress.Neutral(e.String(), prefix))
	}
	a.endRun = func(code exit.Code) {
		adding.Lock()
		defer adding.Unlock()
		run.Code = new(int(code))
		a.keep(record.Entry{At: began, Run: &run})
	}
}
