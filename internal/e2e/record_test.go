package e2e

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
	"acklab/internal/teach/record"
)

// types runs a command with this input, and returns its stdout.
func (l lab) types(line, input string) string {
	l.Helper()
	cmd := exec.CommandContext(l.ctx(), binary, strings.Fields(line)...)
	cmd.Env, cmd.Dir, cmd.Stdin = slices.Concat(os.Environ(), []string{"LAB_HOME=" + string(l.box.Home)}, l.env), l.dir, strings.NewReader(input)
	out, err := cmd.Output()
	must(l.T, err)
	return string(out)
}

func TestAPredictionLocksAndMeetsTheStudentsOwnRun(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	if page := l.types("station dead-letters", ""); strings.Contains(page, "[x]") || strings.Contains(page, "settles it") || !strings.Contains(page, "A copy, with a new") {
		t.Fatal(page)
	}
	l.ok("record start --name A")
	if first := l.types("predict dead-letters", "z\nb\n"); !strings.Contains(first, "Step 6 will settle it") || strings.Contains(first, "Your run") {
		t.Fatal(first)
	}
	l.does("dead-letters", 4, 5)
	sent := l.ok("s05 consume --namespace pilot-crash").values("RECEIVE", "JMSMessageID")[0]
	l.does("dead-letters", 7, 8)
	again := strings.Join(strings.Fields(l.types("predict dead-letters", "b\nb\n")), " ")
	for _, want := range []string{
		"You expected: A copy, with a new JMSMessageID. Your run of step 6 did otherwise: The same message", sent,
		"You answered, after the step: It is shipped", "step 8 did just that", "You expected: The JMSMessageID only. Step 10 will settle it",
	} {
		if !strings.Contains(again, want) {
			t.Errorf("no %q in %s", want, again)
		}
	}
	l.ok("progress dead-letters").says("did otherwise")
}

func TestTerminalsAtOnceAndATornLineLoseNothingOfARecord(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	for _, start := range []running{l.start("record start --name A"), l.start("record start --name A")} {
		start.finish().is(exit.OK)
	}
	l.ok("s05 produce")
	file, err := os.OpenFile(l.box.Home.Path(record.FileName), os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteString(`{"at":"2026-01-01T00:00:00Z","run":{"words":["s0`)
	must(t, err)
	must(t, file.Close())
	var terminals []running
	for i := range 12 {
		terminals = append(terminals, l.start(fmt.Sprint("s05 produce --count 200 --namespace n", i)))
	}
	for _, terminal := range terminals {
		terminal.finish().is(exit.OK)
	}
	l.ok("queue create --yes " + l.prefix + "-payroll")
	if shown := l.ok("record show").says("1 line(s)"); len(shown.Named("RAN")) != 13 {
		t.Error(shown)
	}
	must(t, os.WriteFile(l.box.Home.Path(record.FileName), []byte(`{"student":{"format":2,"name":"A"}}`), 0o600))
	l.run("progress").refuses(exit.Failure, "format 2")
}

func TestAHandInHoldsTheRecordTheEvidenceAndTheCode(t *testing.T) {
	t.Parallel()
	l := inOwnHome(t, "builtin")
	copySources(t, "exercises", l.dir)
	l.saves(".env", "SECRET=1")
	l.run("record start --name", "../Åsa  O'Neil").is(exit.OK)
	l.does("dead-letters", 1).ok("handin")
	path := filepath.Join(l.dir, l.ok("handin", "HANDIN path=åsa-o-neil-handin.zip").values("HANDIN", "path")[0])
	archive, err := zip.OpenReader(path)
	must(t, err)
	defer archive.Close()
	for pattern, want := range map[string]int{"handin.json": 1, record.FileName: 1, "evidence/pilot-ack/*": 1, "exercises/onceonly/worker.go": 1, "exercises/.env": 0} {
		if found, _ := fs.Glob(archive, pattern); len(found) != want {
			t.Error(pattern, found)
		}
	}
	l.run("handin --out exercises/onceonly/worker.go").refuses(exit.Usage, "is there already")
}

func TestARecordThatStartsLateNamesAQueueCommandAsTyped(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	must(t, l.box.StartBroker(l.ctx()))
	l.ok("s06 produce")
	l.run("queue consume", l.lane("s06").Queue(order.Orders)).is(exit.OK)
	l.ok("record start --name Ada")
	if ran := l.ok("record show").values("RAN", "command"); !slices.Equal(ran, []string{"s06 produce", "queue consume"}) {
		t.Errorf("it shows %q", ran)
	}
}
