package cli

import (
	"os"

	"github.com/spf13/cobra"

	"acklab/internal/driver"
	"acklab/internal/shop/order"
	"acklab/internal/station/production"
	"acklab/internal/teach/check"
)

// sampleCommand is the worker that `check production --cure` starts.
func (a *app) sampleCommand() *cobra.Command {
	sample := production.Sample{Cure: production.None, Say: a.say}
	cmd := &cobra.Command{
		Use: "sample", Short: "For check: be the worker of the production station", Args: takes(0, 0), Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if os.Getenv("LAB_SHOP_URL") == "" {
				return usagef("Only a check can start this worker. Run `lab check production --cure none`.")
			}
			return sample.Serve(cmd.Context())
		},
	}
	choiceVar(cmd.Flags(), &sample.Cure, "cure", "the one flaw to mend", production.Cures...)
	return cmd
}

// planSample puts the lab's own worker in place of the student's. Its steps read the same whatever LAB_ENGINE says.
func (c *checkRun) planSample(given func(flag string) bool) error {
	if c.cure == "" {
		return nil
	}
	if c.Command.Args != nil || given("lang") || c.Solution || c.promise != "" || c.Own != nil ||
		c.Exercise.Name != check.Production {
		return usagef("--cure judges the production station's own worker, and no code of yours. "+
			"Type `lab check production --cure %s`, with no --lang, --solution or command.", c.cure)
	}
	if !given("engine") {
		c.Engine = driver.Default().Name
	}
	self, err := os.Executable()
	c.Language, c.Command.Args = "", []string{self, order.OnceOnly, "sample", "--cure", string(c.cure)}
	return err
}
