package artemis

import "context"

// KeepsDeadLetters looks behind the address: with no queue bound to it, Artemis drops the dead letter.
func (a *dialect) KeepsDeadLetters(ctx context.Context, queue string) (bool, error) {
	var settings struct {
		DeadLetterAddress             string
		AutoCreateDeadLetterResources bool
	}
	err := a.manage(ctx, readSettings(queue, &settings))
	if err != nil || settings.DeadLetterAddress == "" {
		return false, err
	}
	if settings.AutoCreateDeadLetterResources {
		return true, nil
	}
	var bound []string
	bindings := operation("address."+settings.DeadLetterAddress, "getBindingNames")
	bindings.result = &bound
	if err = a.manage(ctx, bindings); isMissingQueue(err) {
		return false, nil
	}
	return len(bound) > 0, err
}
