package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/teach/course"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
)

const commandTimeout = 2 * time.Minute

// playOptions are the flags that run and demo share.
type playOptions struct {
	engine         func() (string, error)
	step, show     bool
	pause, timeout time.Duration
}

func (o *playOptions) addFlags(cmd *cobra.Command) {
	o.engine, o.timeout = engineFlag(cmd), commandTimeout
	cmd.Flags().BoolVar(&o.step, "step", false, "show each command, and wait for Enter before it")
	millisVar(cmd.Flags(), &o.pause, "pause", "wait this long before each command")
	millisVar(cmd.Flags(), &o.timeout, "timeout", "the longest that one command may take")
}

// throwawayEngine is the engine for a sandbox: the one asked for, else the one that the user's own home last ran.
func (a *app) throwawayEngine(asked func() (string, error)) (string, error) {
	name, err := asked()
	if name == "" {
		name = a.courseEngine()
	}
	if h, homeErr := home.Locate(); name == "" && homeErr == nil {
		record, _ := h.Broker() // A sandbox needs nothing else of that home, so it may be broken.
		name = record.Engine
	}
	return cmp.Or(name, driver.Default().Name), err
}

// engineFor is the one that a transcript needs, unless the user has asked for an engine.
func engineFor(source transcript.Source, usual string, asked func() (string, error)) (string, error) {
	name, err := asked()
	return cmp.Or(name, transcript.EngineOf(source.Needs).Name, usual), err
}

func (a *app) newRunner(o playOptions) (runner transcript.Runner, err error) {
	runner.Timeout = o.timeout
	if runner.Engine, err = a.throwawayEngine(o.engine); err != nil {
		return runner, err
	}
	if o.show || o.step {
		runner.Output = a.relay
	}
	folder := a.workspace().CourseFolder()
	if folder != "" { // Some commands run in another folder.
		if folder, err = filepath.Abs(folder); err != nil {
			return runner, err
		}
	}
	runner.Env = replayEnv(folder)
	runner.Before = func(ctx context.Context, command *worksheet.Command) error {
		a.announcePrograms(command)
		if o.show || o.step {
			a.narrate(a.terminal().Command(command))
		}
		if o.step {
			if _, err := a.ask(ctx, "(Enter runs it) "); err != nil && !errors.Is(err, io.EOF) {
				return err
			}
		}
		select {
		case <-time.After(o.pause):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	runner.Binary, err = os.Executable()
	return runner, err
}

// relay shows a line that a sandbox's command printed, as that command would have on this terminal.
func (a *app) relay(line string) {
	if e, err := event.Parse(line); err == nil {
		a.emit(e)
	} else {
		a.narrate(event.Printable(line) + "\n")
	}
}

type runOptions struct {
	playOptions
	update bool
	junit  junitFlags
	repeat int
	course *course.Course // the one being checked, in whose folder the commands then run
}

func (a *app) runCommand() *cobra.Command {
	o := runOptions{repeat: 1}
	cmd := &cobra.Command{
		Use: "run FILE|FOLDER|STATION...", Short: "Replay transcripts on a throwaway broker, and compare the events",
		Args:    takes(1, mostOrders),
		Example: "  lab run dead-letters --engine artemis\n  lab run my-course/ --junit report.xml",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseClashes(cmd,
				clash{"update", []string{"repeat"}, "one run decides what is written"},
				clash{"broker", []string{"engine"}, "--engine picks a throwaway broker"}); err != nil {
				return err
			}
			return a.runTranscripts(cmd.Context(), args, o)
		},
	}
	o.addFlags(cmd)
	cmd.Flags().BoolVarP(&o.show, "verbose", "v", false, "show each command and its events")
	cmd.Flags().BoolVar(&o.update, "update", false, "where the events differ, write what was seen into the file")
	o.junit.add(cmd)
	boundedVar(cmd.Flags(), &o.repeat, "repeat", "replay each transcript this many times, to hunt flakes", 1, 100_000)
	return cmd
}

func (a *app) runTranscripts(ctx context.Context, names []string, o runOptions) error {
	sources, err := transcript.Load(a.course, names...)
	if err != nil {
		return err
	}
	if o.update && slices.ContainsFunc(sources, func(s transcript.Source) bool { return s.Embedded }) {
		return usagef("--update needs a file, not a station's name. Give a path, such as worksheets/dead-letters.md.")
	}
	return a.replay(ctx, sources, o)
}

func (a *app) replay(ctx context.Context, sources []transcript.Source, o runOptions) (err error) {
	runner, err := a.newRunner(o.playOptions)
	if err != nil {
		return err
	}
	runner.Update = o.update
	if o.course != nil {
		runner.Dir, runner.Env = o.course.Dir, replayEnv(o.course.Dir)
	}
	// Only the flag: a LAB_BROKER left in the terminal must not send a replay to the class's broker.
	if a.given("broker") {
		endpoint, err := a.endpoint()
		if err != nil {
			return err
		}
		caFile := a.caFile()
		if caFile != "" { // Some commands run in another folder.
			if caFile, err = filepath.Abs(caFile); err != nil {
				return err
			}
		}
		runner.Shared, runner.Env = &endpoint, append(runner.Env, "LAB_CA_FILE="+caFile)
		if a.given("prefix") { // Only the flag, since a replay ends by clearing the station's namespaces.
			if runner.Prefix, err = a.ownPrefix(); err != nil {
				return err
			}
		}
	}
	if runner.Shared == nil && len(sources) == 1 {
		if runner.Engine, err = engineFor(sources[0], runner.Engine, o.engine); err != nil {
			return err
		}
	}
	writeJUnit, err := o.junit.open("lab run")
	if err != nil {
		return err
	}
	suite := transcript.Suite{Runner: runner, Emit: a.emit, Narrate: a.narrate, MustPassOne: o.course != nil}
	cases, err := suite.Replay(ctx, slices.Repeat(sources, o.repeat))
	return errors.Join(err, writeJUnit(cases))
}
