package cli

import (
	"context"
	"slices"

	"acklab/internal/broker/policy"
	"acklab/internal/host/home"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
	"acklab/internal/shop/scenario"
	"acklab/internal/teach/worksheet"
)

func (a *app) resetStation(ctx context.Context, sheet *worksheet.Sheet) error {
	h, err := home.Locate()
	if err != nil {
		return err
	}
	broker, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer broker.Close()
	for _, name := range sheet.Namespaces() {
		namespace, err := order.NewNamespace(a.prefix(), name)
		if err == nil {
			err = a.report(scenario.Clear(ctx, broker, h, namespace, true))
		}
		if err != nil {
			return err
		}
	}
	return a.resetGlobalPolicy(ctx, broker, h, sheet)
}

// resetGlobalPolicy puts back a global policy that the station may have left. Any other would
// spoil the second try too, but is somebody's choice, and so gets a note.
func (a *app) resetGlobalPolicy(ctx context.Context, admin messaging.Admin, h home.Home, sheet *worksheet.Sheet) error {
	global, err := admin.Overrides(ctx, order.Naming.Main)
	if err != nil || global == (policy.Overrides{}) {
		return err
	}
	if a.brokerURL() != "" || !slices.ContainsFunc(sheet.Commands(), (*worksheet.Command).ChangesGlobalPolicy) {
		a.say("Note: the broker has a global policy (%s), and the stations expect none. If it is yours to drop: lab policy reset --all", scenario.SettingNames(global))
		return nil
	}
	if err := scenario.ChangePolicy(ctx, admin, h, order.Lane{}, scenario.DropPolicy); err != nil {
		return err
	}
	a.say("The global policy (%s) is back at its defaults.", scenario.SettingNames(global))
	return nil
}
