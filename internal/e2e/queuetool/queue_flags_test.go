package queuetool_test

import (
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestHeadersAndPlainTextAreEdited(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	from, to := l.NewQueue("xml"), l.NewQueue("mended")
	l.OK("queue send " + from + ` --body <a=kg/> --header retries:=5 --header n:=1 --header s=1 --header priority:=7`)
	l.OK("queue send " + from + " --body other")
	replay := "queue replay " + from + " --all --to " + to + " --remove-header retries --set-header ok:=true --replace "
	const result = `body="<a=g/>" headers="{\"n\":\"1\",\"ok\":\"true\",\"s\":\"1\"}" ` +
		`types="{\"n\":\"int\",\"ok\":\"boolean\"}"`
	l.Exec(replay+"a=kg=a=g").Refuses(exit.Usage, `\=`)
	l.Exec(replay+`a\=kg=a\=g --dry-run`).Is(exit.Failure, "DRY_RUN "+result, "KEPT", "REPLAYED replayed=0")
	l.Exec(replay+`a\=kg=a\=g`).Is(exit.Failure, "KEPT", "REPLAY edited=true", "REPLAYED replayed=1")
	l.OK("queue browse "+to+" --headers --body", "BROWSE priority=7 "+result, "SUMMARY")
	l.OK("queue browse "+from+" --body", "BROWSE body=other", "SUMMARY")
}

func TestAScenarioRefusesATypedHeader(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	for _, command := range []string{"s06 produce --header n:=1", "s06 replay --set-header n:=1"} {
		l.Exec(command).Refuses(exit.Usage, "Write n=1", "lab queue")
	}
}

func TestEachLetterGoesToTheQueueThatItNames(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	failed, a, b := l.NewQueue("failed"), l.NewQueue("a"), l.NewQueue("b")
	for _, to := range []string{a + "x", failed, "", a, b} {
		l.OK("queue send " + failed + ` --body {"to":"` + b + `"} --header FailedQueue=` + to)
	}
	replay := "queue replay " + failed + " --all --to-path "
	l.Exec(replay+"FailedQueue").Refuses(exit.Usage, "headers.NAME")
	l.Exec(replay+"headers.FailedQueue --to "+a).Refuses(exit.Usage, "contradicts")
	stranger := l.With("LAB_BROKER=" + l.Endpoint().URLWithLogin())
	stranger.Exec(replay + "headers.FailedQueue").Is(exit.Usage).Says(" to " + a + ", " + b + "?")
	stranger.Exec(replay + "body.to").Is(exit.Usage).Says(" to " + b + "?")
	l.Exec(replay+"headers.FailedQueue").Is(exit.Failure, "KEPT", "KEPT", "KEPT",
		"REPLAY edited=false to="+a, "REPLAY to="+b, "REPLAYED replayed=2 kept=3")
	l.OK(replay+".body.to", "REPLAY to="+b, "REPLAY", "REPLAY", "REPLAYED kept=0")
	l.OK("queue list " + a + "x*").Says("No queue")
	take(l, a, 1)
	take(l, b, 4)
}
