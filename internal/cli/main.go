// Package cli turns flags into calls, and results into events and exit codes. It holds no messaging logic.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"acklab/internal/host/sandbox"
	"acklab/internal/kit"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/supervisor"
	"acklab/internal/remote"
	"acklab/internal/teach/course"
	"acklab/internal/teach/workspace"
)

// Main runs the command line with the course's answers, and returns the exit code.
func Main(answers kit.Course) int {
	supervisor.KeepIfAsked()
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, release := signal.NotifyContext(context.Background(), endings...)
	defer release()
	context.AfterFunc(ctx, release) // A second Ctrl-C ends the process at once.
	// A closed stdout then fails a write, and the command can tidy up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	sandbox.FollowLifeline(func() { abort(nil) })

	a := &app{answers: answers, streams: newStreams(abort), args: os.Args[1:], endRun: func(exit.Code) {}}
	a.workspace = sync.OnceValue(a.openWorkspace)
	err := a.execute(ctx)
	if broken, ok := errors.AsType[outputError](context.Cause(ctx)); ok {
		err = broken.explain()
	}
	code := exit.CodeOf(err)
	a.endRun(code)
	if code == exit.Interrupted {
		a.say("Interrupted. Whatever was not confirmed is still with the broker.")
	} else if err != nil && err.Error() != "" {
		a.say("%s", remote.HidePasswords(err.Error())) // An error may quote a URL that was typed in the wrong place.
	}
	return int(code)
}

// app is what every command shares. It connects to nothing until a command asks.
type app struct {
	*streams
	settings
	answers kit.Course // the Go answers that are built in
	root    *cobra.Command
	args    []string
	endRun  func(exit.Code) // tells the student's record

	workspace func() *workspace.Workspace // made on first use, once the flags are parsed
}

const courseVariable = "LAB_COURSE"

func (a *app) openWorkspace() *workspace.Workspace {
	named := a.setting("course", a.courseFlag, courseVariable, "")
	return &workspace.Workspace{Named: named, Chosen: a.given("course"), Say: a.say, XAWorker: a.answers.XAWorker}
}

func (a *app) course() (*course.Course, error) { return a.workspace().Course() }

// die ends the process with no goodbye to the broker.
func (a *app) die() {
	a.endRun(exit.Crash)
	os.Exit(int(exit.Crash))
}

func (a *app) execute(ctx context.Context) error {
	if err := refuseTypography(a.args); err != nil {
		return err
	}
	root := a.rootCommand()
	if len(a.args) == 0 {
		return root.Help()
	}
	root.SetArgs(a.args)
	err := root.ExecuteContext(ctx)
	if exit.CodeOf(err) == exit.Usage {
		return blameTypography(a.args, err)
	}
	return err
}
