package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"acklab/internal/driver"
	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/host/engine"
	"acklab/internal/shop/order"
)

func (a *app) brokerCommand() *cobra.Command {
	return group("broker", "Start, inspect and stop this lab home's broker",
		a.brokerStartCommand(), a.brokerStopCommand(), a.brokerResetCommand(), a.brokerInstallCommand(),
		inHome("status", "Say whether the broker is running, and where", a.brokerStatus),
		a.brokerLogCommand(), a.brokerConfigCommand(), a.brokerURLCommand())
}

// inHome is a command with no arguments that acts on the lab home.
func inHome(use, short string, run func(context.Context, home.Home) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: takes(0, 0), RunE: func(cmd *cobra.Command, _ []string) error {
		h, err := home.Locate()
		if err != nil {
			return err
		}
		return run(cmd.Context(), h)
	}}
}

// report emits the event of a step that succeeded.
func (a *app) report(e event.Event, err error) error {
	if err == nil {
		a.emit(e)
	}
	return err
}

// engineFlag adds --engine, and returns the choice: "" when the user made none.
func engineFlag(cmd *cobra.Command) func() (string, error) { return engineFlagOf(cmd, driver.Names()) }

func engineFlagOf(cmd *cobra.Command, offered []string) func() (string, error) {
	var name string
	last := len(offered) - 1
	choices := strings.Join(offered[:last], ", ") + " or " + offered[last]
	cmd.Flags().StringVar(&name, "engine", "", "the `broker` to run: "+choices+" (LAB_ENGINE)")
	return func() (string, error) {
		name = strings.ToLower(cmp.Or(name, os.Getenv("LAB_ENGINE")))
		switch named := driver.Named(name); {
		case name == "" || slices.Contains(offered, name):
			return name, nil
		case named.Name != "":
			return "", usagef("%s Set --engine or LAB_ENGINE to %s.", named.OnlyForChecks(), choices)
		default:
			return "", usagef("%q is not an engine. Set --engine or LAB_ENGINE to %s.", name, choices)
		}
	}
}

func (a *app) installFlags(cmd *cobra.Command, o *driver.Install) {
	o.Progress, o.Terminal = a.stderr, isTerminal(os.Stderr)
	cmd.Flags().StringVar(&o.From, "from", "",
		"`path` of an Artemis archive or folder, instead of a download (ARTEMIS_HOME)")
}

func (a *app) brokerStartCommand() *cobra.Command {
	o := engine.Options{Naming: order.Naming}
	var detach bool
	var chosenEngine func() (string, error)
	var cmd *cobra.Command
	cmd = inHome("start", "Run the broker, on loopback only", func(ctx context.Context, h home.Home) (err error) {
		if o.Engine, err = chosenEngine(); err != nil {
			return err
		}
		if o.Engine == "" {
			o.Engine = a.courseEngine()
		}
		if !cmd.Flags().Changed("port") {
			o.Port = engine.LastPort
		}
		if a.brokerURL() != "" {
			a.say("Note: LAB_BROKER or --broker names another broker. Commands will use that one until you unset it.")
		}
		if detach {
			return a.report(engine.Detach(ctx, h, o))
		}
		emit, flush := a.emitAside()
		defer flush()
		return engine.Serve(ctx, h, o, emit)
	})
	chosenEngine = engineFlag(cmd)
	a.installFlags(cmd, &o.Install)
	boundedVar(cmd.Flags(), &o.Port, "port", "the port: the last one used, else 61613; 0 picks a free one", 0, 65535)
	cmd.Flags().BoolVar(&detach, "detach", false, "run in the background, and return once it serves")
	return cmd
}

func (a *app) brokerStopCommand() *cobra.Command {
	var crash bool
	cmd := inHome("stop", "End the broker that this lab home started", func(ctx context.Context, h home.Home) error {
		err := a.report(engine.Stop(ctx, h, crash))
		if errors.Is(err, engine.ErrNotRunning) && !crash {
			a.say("This lab home's broker is not running, so there is nothing to stop.")
			return nil
		}
		return err
	})
	cmd.Flags().BoolVar(&crash, "crash", false, "kill it outright, with no chance to save anything")
	return cmd
}

func (a *app) brokerResetCommand() *cobra.Command {
	var yes bool
	cmd := inHome("reset", "Wipe every namespace: messages, policies, evidence and ledgers",
		func(ctx context.Context, h home.Home) error {
			if err := a.guardSteps(h); err != nil {
				return err
			}
			if !yes {
				agreed, err := a.agrees(ctx, "Wipe every namespace in "+string(h)+"?")
				if err != nil {
					return err
				}
				if !agreed {
					return usagef("Nothing was wiped. Answer yes, or pass --yes.")
				}
			}
			if engine.Running(h) {
				if err := a.report(engine.Stop(ctx, h, false)); err != nil {
					return err
				}
				a.say("The broker was stopped first. Start it again with `lab broker start`.")
			}
			return a.report(event.Of(event.BrokerReset{Home: string(h)}), engine.Reset(ctx, h))
		})
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask")
	return cmd
}

func (a *app) brokerStatus(ctx context.Context, h home.Home) error {
	return a.report(engine.Status(ctx, h))
}

func (a *app) brokerURLCommand() *cobra.Command {
	var jms bool
	cmd := inHome("url", "Print the broker's URL with its login, for other STOMP or JMS clients",
		func(_ context.Context, h home.Home) error {
			endpoint, err := engine.Endpoint(h)
			running := driver.Named(engine.Last(h))
			switch {
			case err != nil:
				return err
			case !jms:
				a.print(endpoint.URLWithLogin() + "\n")
			case !running.Can(driver.JMS):
				return fmt.Errorf("%s speaks only STOMP. For a JMS client, run %s.",
					capitalise(running.Title), switchTo(driver.With(driver.JMS)))
			default:
				a.print(running.JMSURL(endpoint.Host) + "?" +
					url.Values{"user": {endpoint.User}, "password": {endpoint.Password}}.Encode() + "\n")
			}
			return nil
		})
	cmd.Flags().BoolVar(&jms, "jms", false, "for Artemis's JMS client")
	return cmd
}

// switchTo words the commands that change this home's engine.
func switchTo(d driver.Driver) string {
	return "`lab broker stop`, then `lab broker start --engine " + d.Name + "`"
}
