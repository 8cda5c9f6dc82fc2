package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"acklab/internal/driver"
	"acklab/internal/home"
	"acklab/internal/host/engine"
	"acklab/internal/platform/exit"
	"acklab/internal/station/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var chosenEngine func() (string, error)
	cmd := inHome("doctor", "Check this machine, then measure the broker with a throwaway order",
		func(ctx context.Context, h home.Home) error {
			prefix, err := a.ownPrefix()
			if err != nil {
				return err
			}
			name, err := chosenEngine()
			if err != nil {
				return err
			}
			if _, err := a.endpoint(); exit.CodeOf(err) == exit.Usage {
				return err
			}
			// With somebody else's broker, what this home last ran is beside the point.
			if name == "" && a.brokerURL() == "" {
				name = engine.Last(h)
			}
			exam := doctor.Exam{Home: h, Prefix: prefix, Connect: a.connect, Emit: a.emit, Say: a.say}
			exam.Engine = driver.Named(cmp.Or(name, driver.Default().Name))
			return exam.Run(ctx)
		})
	chosenEngine = engineFlag(cmd)
	return cmd
}
