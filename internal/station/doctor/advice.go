package doctor

import (
	"regexp"
	"strings"

	"acklab/internal/shop/order"
)

const askOwner = "Restart the broker (`lab broker stop`, then `lab broker start`), or show this to whoever runs it."

// Other commands' errors end by pointing here, which is no help once here.
var pointerHere = regexp.MustCompile("\\. [^.]*`lab doctor`[^.]*\\.$")

// brokerTrouble is an error of the broker's, with a fix.
func brokerTrouble(err error) string {
	cause := pointerHere.ReplaceAllString(err.Error(), "")
	if strings.HasSuffix(cause, ".") {
		return cause // Whole sentences come with their own fix.
	}
	return strings.ToUpper(cause[:1]) + cause[1:] + ". " + askOwner
}

// setPolicy is the command that changes a setting at a scope.
func setPolicy(scope order.Lane, setting string) string {
	command := "lab policy set " + setting
	if scope.Namespace == "" {
		return command + " --all"
	}
	command += " --namespace " + scope.Namespace.Name()
	if scope.Scenario != "" {
		command += " --scenario " + scope.Scenario
	}
	return command
}
