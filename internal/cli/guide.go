package cli

import (
	"context"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/platform/proc"
	"acklab/internal/remote"
	"acklab/internal/teach/guide"
	"acklab/internal/teach/handin"
	"acklab/internal/teach/record"
)

func (a *app) guideCommand() *cobra.Command {
	port, noOpen, export, force := 8613, false, "", false
	var cmd *cobra.Command
	cmd = inHome("guide", "Read the stations in a browser, with a live picture of your orders",
		func(ctx context.Context, h home.Home) error {
			if err := refuseClashes(cmd, clash{"export", []string{"port"}, "an export starts no server"}); err != nil {
				return err
			}
			if force && !cmd.Flags().Changed("export") {
				return usagef("--force is for --export. Leave it out, or add --export FOLDER.")
			}
			c, err := a.course()
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("export") {
				files, err := guide.Export(c, export, force)
				return a.report(event.Of(event.GuideExported{Path: export, Files: files}), err)
			}
			prefix, err := a.ownPrefix()
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", remote.Loopback(port, "", "").Host)
			if err != nil && !cmd.Flags().Changed("port") {
				listener, err = net.Listen("tcp", "127.0.0.1:0")
			}
			if err != nil {
				return fmt.Errorf("Port %d cannot be used (%w). Run `lab guide --port 0` to take a free one.", port, err)
			}
			url := "http://" + listener.Addr().String() + "/"
			a.emit(event.Of(event.GuideReady{URL: url}))
			if noOpen || proc.OpenBrowser(url) != nil {
				a.say("Open that address in a browser.")
			}
			a.say("The guide runs until you press Ctrl-C, so give it a terminal of its own.")
			return guide.Serve(ctx, listener, c, guide.Source{
				Home: h, Prefix: prefix, Connect: a.connect, Shared: a.brokerURL() != "",
				StartRecord: func(student record.Student) error {
					_, err := a.startRecord(h, &student)
					return err
				},
				HandInSource: func() (handin.Source, error) { return a.handInSource(h) },
			})
		})
	boundedVar(cmd.Flags(), &port, "port", "the loopback port; 0 picks a free one, as does a taken default", 0, 65535)
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "do not open a browser")
	cmd.Flags().StringVar(&export, "export", "", "write the pages to this `folder` as a static site, and serve nothing")
	cmd.Flags().BoolVar(&force, "force", false, "with --export, replace files that no earlier export wrote")
	return cmd
}
