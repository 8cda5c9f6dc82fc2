package course_test

import (
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestXARefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	for command, complaint := range map[string]string{
		"xa consume":  "XA needs Artemis",
		"xa prepared": "XA needs Artemis",
		"xa consume --commit separate --crash=after-prepare": "only XA prepares",
		"xa recover --broker " + l.Endpoint().URLWithLogin(): "a broker of your own",
	} {
		l.Exec(command).Refuses(exit.Usage, complaint)
	}
}
