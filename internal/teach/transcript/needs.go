package transcript

import (
	"context"
	"slices"

	"acklab/internal/driver"
	"acklab/internal/teach/language"
	"acklab/internal/teach/worksheet"
)

// unmetNeed says why a transcript with these needs cannot be replayed here; "" if it can.
func (r Runner) unmetNeed(ctx context.Context, needs []worksheet.Need) string {
	needed := EngineOf(needs)
	switch {
	case r.Shared != nil && slices.Contains(needs, worksheet.OwnBroker):
		return "it needs a broker of its own. Leave out --broker."
	case r.Shared == nil && needed.Name != "" && r.Engine != needed.Name:
		return "it needs " + needed.Title + ". Add --engine " + needed.Name + "."
	default:
		return MissingTools(ctx, needs)
	}
}

// EngineOf is the engine that one of the needs names; the zero Driver for none.
func EngineOf(needs []worksheet.Need) driver.Driver {
	for _, need := range needs {
		if named := driver.Named(string(need)); named.Name != "" {
			return named
		}
	}
	return driver.Driver{}
}

// MissingTools says which of the needed programs this machine lacks, and how to get it; "" for none.
func MissingTools(ctx context.Context, needs []worksheet.Need) string {
	if slices.Contains(needs, worksheet.Java) {
		if err := language.CheckJavaTools(ctx); err != nil {
			return "it needs Java and Maven. " + err.Error()
		}
	}
	return ""
}
