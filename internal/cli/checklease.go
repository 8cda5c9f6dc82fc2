package cli

import (
	"strings"

	"acklab/internal/driver"
	"acklab/internal/remote"
)

// planLease fits a check to an engine that is no lab home's. Only the flag can name a running broker: LAB_BROKER,
// left in a terminal, must not send a crash test there.
func (a *app) planLease(c *checkRun) (err error) {
	chosen, leased := driver.Named(c.Engine), driver.With(driver.AMQP091)
	namesAMQP := strings.HasPrefix(strings.TrimSpace(a.brokerFlag), "amqp")
	switch {
	case chosen.Lease == nil && (namesAMQP || c.managementURL != ""):
		return usagef("A check runs on a throwaway broker, unless it is on %s. Add --engine %s, "+
			"or leave out --broker and --management-url.", leased.Title, leased.Name)
	case chosen.Lease == nil:
		return nil
	case c.Command.Args == nil || c.cure != "":
		return usagef("The lab's own exercises have no %s client. Give your worker's command after --, "+
			"or leave out --engine and LAB_ENGINE.", chosen.Title)
	case c.promise == "" && (c.Exercise.HasOwnTrials() || c.Exercise.IsXA()):
		return usagef("This exercise has trials of its own, and those have no %s. Leave out --engine and LAB_ENGINE.",
			chosen.Title)
	case a.brokerFlag == "" && c.managementURL != "":
		return usagef("--management-url goes with --broker amqp://user:password@host:port. Add that, or leave it out.")
	case a.brokerFlag == "":
		return chosen.Find()
	}
	c.Borrowed = &driver.Borrowed{ManagementURL: c.managementURL}
	endpoint, err := remote.ParseURL(a.brokerFlag)
	if err != nil || !endpoint.AMQP {
		return usagef("--broker needs amqp://user:password@host:port or amqps://..., with no virtual host: " +
			"the check makes its own. Percent-encode any / ? # %% or space in the password.")
	}
	if a.given("ca-file") || (endpoint.TLS && a.caFile() != "") {
		endpoint, err = trustCAFile(endpoint, a.caFile())
	}
	c.Borrowed.Endpoint = endpoint
	return err
}
