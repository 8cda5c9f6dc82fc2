package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"acklab/internal/broker/policy"
	"acklab/internal/shop/order"
	"acklab/internal/station/drill"
	"acklab/internal/station/scenario"
	"acklab/internal/teach/worksheet"
)

// presetsOf finds the steps that a student on a shared broker will type, but may lack the permission for.
func (a *app) presetsOf(stations *worksheet.Document, prefix string) ([]scenario.Preset, error) {
	var presets []scenario.Preset
	for _, command := range stations.SharedCommands() {
		preset, err := a.presetFor(command)
		if err == nil && (preset.Policy != nil || preset.Subscriber != "") {
			name, _ := command.Flag("--namespace")
			preset.Lane.Scenario = command.Scenario()
			preset.Lane.Namespace, err = order.NewNamespace(prefix, cmp.Or(name, "default"))
			presets = append(presets, preset)
		}
		if err != nil {
			return nil, fmt.Errorf("`lab %s` cannot be preset. Mend line %d of its worksheet: %w",
				command.Text, command.Line, err)
		}
	}
	return presets, nil
}

func (a *app) presetFor(command *worksheet.Command) (preset scenario.Preset, err error) {
	switch {
	case command.Code != 0 || command.ChangesGlobalPolicy():
	case command.Is("drill", "start"):
		preset.Policy = drill.Policy
	case command.Is("policy", "set"):
		var changes policy.Overrides
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.SetOutput(io.Discard)
		flags.ParseErrorsAllowlist.UnknownFlags = true
		addPolicyFlags(flags, &changes)
		err = flags.Parse(command.Args)
		preset.Policy = func(own policy.Overrides) policy.Overrides { return changes.Over(own) }
	case command.Is(command.Scenario(), "subscribe"):
		preset.Subscriber, err = order.NewSubscriber(a.argumentOf(command))
	}
	return preset, err
}
