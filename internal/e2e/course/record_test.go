package course_test

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/teach/record"
)

func TestAPredictionLocksAndMeetsTheStudentsOwnRun(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	if page := l.Types("station dead-letters", ""); strings.Contains(page, "[x]") ||
		strings.Contains(page, "settles it") || !strings.Contains(page, "A copy, with a new") {
		t.Fatal(page)
	}
	l.OK("record start --name A")
	if first := l.Types("predict dead-letters", "z\nb\n"); !strings.Contains(first, "Step 6 will settle it") ||
		strings.Contains(first, "Your run") {
		t.Fatal(first)
	}
	l.Does("dead-letters", 4, 5)
	sent := l.OK("s05 consume --namespace pilot-crash").Values("RECEIVE", "JMSMessageID")[0]
	l.Does("dead-letters", 7, 8)
	again := strings.Join(strings.Fields(l.Types("predict dead-letters", "b\nb\n")), " ")
	for _, want := range []string{
		"You expected: A copy, with a new JMSMessageID. Your run of step 6 did otherwise: The same message", sent,
		"You answered, after the step: It is shipped",
		"step 8 did just that", "You expected: The JMSMessageID only. Step 10 will settle it",
	} {
		if !strings.Contains(again, want) {
			t.Errorf("no %q in %s", want, again)
		}
	}
	l.OK("progress dead-letters").Says("did otherwise")
}

func TestTerminalsAtOnceAndATornLineLoseNothingOfARecord(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	for _, start := range []e2e.Running{l.Start("record start --name A"), l.Start("record start --name A")} {
		start.Finish().Is(exit.OK)
	}
	l.OK("s05 produce")
	file, err := os.OpenFile(l.Box.Home.Path(record.FileName), os.O_APPEND|os.O_WRONLY, 0)
	e2e.Must(t, err)
	_, err = file.WriteString(`{"at":"2026-01-01T00:00:00Z","run":{"words":["s0`)
	e2e.Must(t, err)
	e2e.Must(t, file.Close())
	var terminals []e2e.Running
	for i := range 12 {
		terminals = append(terminals, l.Start(fmt.Sprint("s05 produce --count 200 --namespace n", i)))
	}
	for _, terminal := range terminals {
		terminal.Finish().Is(exit.OK)
	}
	l.OK("queue create --yes " + l.Prefix + "-payroll")
	if shown := l.OK("record show").Says("1 line(s)"); len(shown.Named("RAN")) != 13 {
		t.Error(shown)
	}
	e2e.Must(t, os.WriteFile(l.Box.Home.Path(record.FileName), []byte(`{"student":{"format":2,"name":"A"}}`), 0o600))
	l.Exec("progress").Refuses(exit.Failure, "format 2")
}

func TestAHandInHoldsTheRecordTheEvidenceAndTheCode(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	e2e.CopySources(t, "exercises", l.Dir)
	l.Saves(".env", "SECRET=1")
	l.Exec("record start --name", "../Åsa  O'Neil").Is(exit.OK)
	l.Does("dead-letters", 1).OK("handin")
	path := filepath.Join(l.Dir, l.OK("handin", "HANDIN path=åsa-o-neil-handin.zip").Values("HANDIN", "path")[0])
	archive, err := zip.OpenReader(path)
	e2e.Must(t, err)
	defer archive.Close()
	for pattern, want := range map[string]int{
		"handin.json": 1, record.FileName: 1, "evidence/pilot-ack/*": 1, "exercises/onceonly/worker.go": 1,
		"exercises/.env": 0,
	} {
		if found, _ := fs.Glob(archive, pattern); len(found) != want {
			t.Error(pattern, found)
		}
	}
	l.Exec("handin --out exercises/onceonly/worker.go").Refuses(exit.Usage, "is there already")
}

func TestARecordThatStartsLateNamesAQueueCommandAsTyped(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	e2e.Must(t, l.Box.StartBroker(l.Ctx()))
	l.OK("s06 produce")
	l.Exec("queue consume", l.Lane("s06").Queue(order.Orders)).Is(exit.OK)
	l.OK("record start --name Ada")
	if ran := l.OK("record show").Values("RAN", "command"); !slices.Equal(ran, []string{"s06 produce", "queue consume"}) {
		t.Errorf("it shows %q", ran)
	}
}
