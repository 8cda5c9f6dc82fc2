package cli

import (
	"cmp"
	"io"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/teach/worksheet"
	"acklab/internal/teach/workspace"
)

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false // Each list is in the order in which a student meets them.
	root := group("lab", "Learn acknowledgement, retry and dead letters by breaking real deliveries")
	root.Long = root.Short + ".\nNew here? Try `lab demo`, and then `lab station setup`."
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = version()
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usagef("%s. See `%s --help`.", capitalise(err.Error()), cmd.CommandPath())
	})
	a.settings.addFlags(root)
	applyStreams := a.streams.addFlags(root)
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		applyStreams()
		if err := a.handOver(cmd); err != nil {
			return err
		}
		a.recordRun(cmd, args)
		return nil
	}
	root.PersistentFlags().Bool("training", false, "build your exercises/ and run the command on them")

	addSection(root, "Follow the course:", a.demoCommand(), a.guideCommand(), a.stationsCommand(), a.stationCommand(),
		a.predictCommand(),
		a.hintCommand(), a.quizCommand(), a.progressCommand())
	addSection(root, "Break deliveries:",
		a.scenarioCommand(order.Acknowledgement, "Acknowledgement: commit, roll back, crash"),
		a.scenarioCommand(order.Retry, "Retry and dead letters: invalid orders are rolled back"),
		a.scenarioCommand(order.OnceOnly, "Once-only effects: the work is a row in a ledger"),
		a.outboxCommand(), a.orderingCommand(), a.xaCommand(), a.evidenceCommand())
	addSection(root, "Practise, and hand in:", a.checkCommand(), a.exerciseCommand(), a.drillCommand(), a.recordCommand(),
		a.handInCommand())
	const machine = "The broker and this machine:"
	addSection(root, machine, a.brokerCommand(), a.queueCommand(), a.policyCommand(), a.namespacesCommand(),
		a.clearCommand(),
		a.doctorCommand(), a.versionCommand())
	teaching := []*cobra.Command{a.courseCommand(), a.runCommand(), a.gradeCommand(), a.provisionCommand()}
	if workspace.IsPacked() { // They work there all the same.
		for _, command := range teaching {
			command.Hidden = true
		}
		root.AddCommand(teaching...)
	} else {
		addSection(root, "Teach:", teaching...)
	}
	root.SetHelpCommandGroupID(machine)
	root.SetCompletionCommandGroupID(machine)
	a.root = root
	return root
}

// argumentOf returns the first argument of a worksheet's command, as the command tree reads it; "" for none.
func (a *app) argumentOf(command *worksheet.Command) string {
	cmd, words, _ := a.root.Find(command.Args)
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.AddFlagSet(cmd.Flags())
	flags.AddFlagSet(cmd.InheritedFlags())
	setNothing := func(*pflag.Flag, string) error { return nil } // The running command shares these flags.
	_ = flags.ParseAll(words, setNothing)                        // A replay reports a faulty command.
	return flags.Arg(0)
}

func addSection(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
}

// group is a command that only holds others. Unlike cobra's default, it fails on a mistyped one.
func group(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2,
		// So that a mistyped command is blamed, and not the flags that follow it.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE:               unknownCommand,
	}
	cmd.AddCommand(children...)
	return cmd
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		_ = cmd.Help()
		return exit.Silently(exit.Usage)
	}
	next := "See `" + cmd.CommandPath() + " --help`."
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		next = "Did you mean `" + cmd.CommandPath() + " " + strings.Join(near, "` or `") + "`?"
	}
	var deeper []string
	for _, child := range cmd.Commands() {
		if found, _, err := child.Find(args[:1]); err == nil && found != child {
			deeper = append(deeper, found.CommandPath())
		}
	}
	if len(deeper) > 0 && len(cmd.SuggestionsFor(args[0])) == 0 {
		next = "Did you mean `" + strings.Join(deeper, "` or `") + "`?"
	}
	return usagef("%q is not a command of `%s`. %s", args[0], cmd.CommandPath(), next)
}

// takes checks the number of arguments, as a usage error.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > most:
			return usagef("%q was not expected here. See `%s --help`.", args[most], cmd.CommandPath())
		case len(args) < least:
			return usagef("An argument is missing. Type `%s`.", strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		default:
			return nil
		}
	}
}

func usagef(format string, args ...any) error { return exit.Errorf(exit.Usage, format, args...) }

func capitalise(sentence string) string { return strings.ToUpper(sentence[:1]) + sentence[1:] }

// stampedVersion is set by the linker in a student bundle.
var stampedVersion string

func version() string {
	if stampedVersion != "" {
		return stampedVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return "dev"
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the versions of lab, Go and the pinned Artemis", Args: takes(0, 0),
		Run: func(*cobra.Command, []string) {
			a.emit(event.Of(event.Version{
				Lab: version(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, Artemis: artemisVersion,
			}))
		},
	}
}
