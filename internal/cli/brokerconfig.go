package cli

import (
	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/host/artemis"
)

func (a *app) brokerConfigCommand() *cobra.Command {
	var etc string
	cmd := &cobra.Command{
		Use: "config", Short: "Print the settings and roles that a shared Artemis needs", Args: takes(0, 0),
		Example: "  lab broker config\n  lab broker config --write-plugin /var/lib/artemis/etc",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("write-plugin") {
				path, err := artemis.ExportPlugin(etc)
				return a.report(event.Of(event.PluginWritten{Path: path, Artemis: artemis.Version}), err)
			}
			text, err := artemis.SharedConfig()
			a.print(text)
			return err
		},
	}
	cmd.Flags().StringVar(&etc, "write-plugin", "", "instead, write the optional plug-in into this `folder`, the broker's etc")
	return cmd
}
