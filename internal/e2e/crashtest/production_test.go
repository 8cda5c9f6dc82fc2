package crashtest_test

import (
	"slices"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestTheSampleWorkerIsNobodysAnswer(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "artemis")
	l.OK("record start --name Sample --id s1")
	seen := l.Exec("check production --cure give-back --hang-limit 3s --timeout 4s").
		Is(exit.Failure).Says("builtin broker")
	failed := seen.Values("FAIL", "trial")
	if !slices.Equal(failed, []string{"hang", "disconnect", "shutdown", "poison", "race"}) {
		t.Error(seen)
	}
	progress := l.OK("progress production")
	if !slices.Equal(progress.Values("STATION", "exercise"), []string{"untried"}) {
		t.Error(progress)
	}
	for _, line := range []string{
		"check production --cure exit --lang python", "check production --cure exit --solution",
		"check production --cure exit -- true", "check once-only --cure exit",
	} {
		l.Exec(line).Refuses(exit.Usage, "no code of yours")
	}
	l.Exec("check production --lang go").Refuses(exit.Usage, "java, spring, python")
	l.Exec("s09 sample").Refuses(exit.Usage, "Only a check")
}
