package cli

import (
	"github.com/spf13/cobra"

	"acklab/internal/driver/artemis/launcher"
	"acklab/internal/event"
)

func (a *app) brokerConfigCommand() *cobra.Command {
	var etc string
	cmd := &cobra.Command{
		Use: "config", Short: "Print the settings and roles that a shared Artemis needs", Args: takes(0, 0),
		Example: "  lab broker config\n  lab broker config --write-plugin /var/lib/artemis/etc",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("write-plugin") {
				path, err := launcher.ExportPlugin(etc)
				return a.report(event.Of(event.PluginWritten{Path: path, Artemis: launcher.Version}), err)
			}
			text, err := launcher.SharedConfig()
			a.print(text)
			return err
		},
	}
	cmd.Flags().StringVar(&etc, "write-plugin", "",
		"instead, write the optional plug-in into this `folder`, the broker's etc")
	return cmd
}

func (a *app) brokerInstallCommand() *cobra.Command {
	var o launcher.InstallOptions
	cmd := &cobra.Command{
		Use: "install", Short: "Fetch Artemis " + launcher.Version + " ahead of class", Args: takes(0, 0),
	}
	chosenEngine := engineFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := chosenEngine(); err != nil {
			return err
		}
		installed, err := launcher.Install(cmd.Context(), o)
		return a.report(
			event.Of(event.BrokerInstalled{Engine: launcher.Engine, Source: installed.Source, Path: installed.Dir}), err)
	}
	a.installFlags(cmd, &o)
	return cmd
}

const artemisVersion = launcher.Version
