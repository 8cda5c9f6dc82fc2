package queuetool_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// typedExport has a message of each kind, as export writes it.
var typedExport = strings.NewReplacer(
	"<", `{"format":2,"id":`, "|", `"sentAt":"2020-02-03T04:05:06.789Z","persistent":true,"priority":4,`,
).Replace(`<"ID:1","idType":"string",|"text":true,"headers":{"n":"99","priority":"high"},` +
	`"types":{"n":"byte","priority":"string"},"body":"text"}
<"ID:2",|"text":false,"kind":"map","headers":{"n":"102"},"types":{"n":"long"},` +
	`"body":{"z":1,"\u017c":"AAE="},"fieldTypes":{"/z":"short","/\u017c":"binary"}}
<"ID:3",|"text":false,"kind":"object","headers":{"n":"103"},"types":{"n":"int"},"bodyBase64":"rO0ABQ=="}
<"ID:4",|"text":true,"kind":"none","headers":{"n":"104"},"types":{"n":"double"}}
`)

func withTypedLetters(t *testing.T) (l e2e.Lab, queue string) {
	t.Parallel()
	l = e2e.OnShared(t, "builtin")
	queue = l.NewQueue("typed")
	l.OK("queue import "+queue+" "+e2e.WriteTemp(t, "typed", typedExport), "IMPORTED messages=4")
	return l, queue
}

func exportOf(l e2e.Lab, queue string) string {
	l.Helper()
	file := filepath.Join(l.TempDir(), "export.jsonl")
	l.OK("queue export " + queue + " " + file)
	exported, err := os.ReadFile(file)
	e2e.Must(l.T, err)
	return string(exported)
}

func TestEveryKindComesBackFromAFileAsItWas(t *testing.T) {
	l, queue := withTypedLetters(t)
	if exported := exportOf(l, queue); exported != typedExport {
		t.Errorf("want\n%sgot\n%s", typedExport, exported)
	}
}

func TestABrowseAndAFilterSeeTypes(t *testing.T) {
	l, queue := withTypedLetters(t)
	l.OK("queue browse "+queue+" --where .headers.n>101 --headers --body",
		`BROWSE kind=map types="{\"n\":\"long\"}" body="{\"z\":1,\"ż\":\"AAE=\"}"`,
		"BROWSE kind=object bodyBase64=\"rO0ABQ==\"", "BROWSE kind=none", "SUMMARY matched=3")
	l.OK("queue browse "+queue+" --group-by body.z", "GROUP key=null count=2", "GROUP key=1 count=1",
		"SUMMARY undecided=1")
	l.OK("queue discard "+queue+" --where .headers.n>103", "DISCARDED messages=1")
}

func TestAnEditKeepsEveryType(t *testing.T) {
	l, queue := withTypedLetters(t)
	to := l.NewQueue("edited")
	replay := "queue replay " + queue + " --all --to " + to
	l.Exec(replay+" --set-header expires=1").Refuses(exit.Usage, "cannot be set here")
	l.Exec(replay+" --set-field z:=2").Is(exit.Failure, "KEPT", "KEPT", "KEPT", "REPLAY replaces=ID:2", "REPLAYED")
	l.Exec(replay+" --set-header n:=200").Is(exit.Failure,
		`KEPT reason="in the header n, 200 does not fit the type byte"`, "REPLAY", "REPLAY", "REPLAYED")
	l.OK(replay+" --set-header priority=low", "REPLAY", "REPLAYED")
	exported := exportOf(l, to)
	for _, want := range []string{
		`"body":{"z":2,"\u017c":"AAE="},"fieldTypes":{"/z":"short","/\u017c":"binary"}`,
		`"kind":"object","headers":{"n":"200"},"types":{"n":"int"},"bodyBase64":"rO0ABQ=="`,
		`"text":true,"kind":"none","headers":{"n":"200"},"types":{"n":"double"}`,
		`"headers":{"n":"99","priority":"low"}`,
	} {
		if !strings.Contains(exported, want) {
			t.Errorf("no %s in\n%s", want, exported)
		}
	}
}

func TestAFileOfFormat1IsStillImportedAndAddedTo(t *testing.T) {
	const released = `{"format":1,"id":"ID:5b1f0c0e-8d0a-1c57-9d53-0f6f3f1b7a11","from":"payments",` +
		`"sentAt":"2020-02-03T04:05:06.789Z","persistent":true,"priority":7,"text":true,"headers":{"n":"9"},` +
		`"body":"{\"sum\": 1.50}"}` + "\n"
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	queue := l.NewQueue("old")
	l.OK("queue import "+queue+" "+e2e.WriteTemp(t, "old", released), "IMPORTED messages=1")
	l.OK("queue browse "+queue+` --body --where .sentAt>"2021" --where .headers.n=="9"`,
		`BROWSE from=payments priority=7 body="{\"sum\": 1.50}"`, "SUMMARY")
	for _, torn := range []string{released[:40], typedExport[:40]} {
		file := e2e.WriteTemp(t, "saved", released+torn)
		l.OK("queue discard "+queue+" --all --save "+file, "DISCARDED")
		l.OK("queue import "+queue+" "+file, "IMPORTED")
	}
	l.OK("queue browse "+queue+" --group-by id", "GROUP count=3", "SUMMARY")
}

func TestAnImportSendsNothingIfALineWouldNotArrive(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	queue := l.NewQueue("late")
	for bad, advice := range map[string]string{
		`{"body":"x","expires":"2020-01-01T00:00:00Z"}`:                    "remove that line's expires",
		`{"format":2,"body":"x","headers":{"n":"x"},"types":{"n":"long"}}`: "type long",
	} {
		l.Exec("queue import "+queue+" "+e2e.WriteTemp(t, "bad", typedExport+bad)).
			Refuses(exit.Usage, "line 5", "Nothing was sent", advice)
	}
	take(l, queue, 0)
	l.OK("queue import "+queue+" "+e2e.WriteTemp(t, "later", `{"body":"x","expires":"2200-01-01T00:00:00Z"}`),
		"IMPORTED messages=1")
}
