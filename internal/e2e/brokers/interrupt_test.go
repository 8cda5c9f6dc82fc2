package brokers_test

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// cutShort ends a command in mid-stream, by Ctrl-C or by closing its stdout. The
// command has more to print than a pipe holds, so it cannot have finished by then.
func cutShort(l e2e.Lab, command string, closeStdout bool) {
	l.Helper()
	cmd := exec.CommandContext(l.Ctx(), e2e.Binary, strings.Fields(command)...)
	cmd.Env = slices.Concat(os.Environ(), l.Env,
		[]string{"LAB_HOME=" + string(l.Box.Home), "LAB_BROKER=", "LAB_NAMESPACE="})
	stdout, err := cmd.StdoutPipe()
	e2e.Must(l.T, err)
	e2e.Must(l.T, cmd.Start())
	lines, want := bufio.NewScanner(stdout), exit.Interrupted
	for range 10 {
		lines.Scan()
	}
	if closeStdout {
		e2e.Must(l.T, stdout.Close())
		want = exit.Failure
	} else {
		e2e.Must(l.T, cmd.Process.Signal(os.Interrupt))
	}
	for lines.Scan() { // Lets it finish its last lines.
		_ = lines.Text()
	}
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != int(want) {
		l.Fatalf("%s ended with %v", command, cmd.ProcessState)
	}
}

func TestAnUpdateThatIsToldToStopLeavesTheFileAlone(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	path := l.Transcript("$ lab s05 produce --count 3000", "$ lab s06 consume --follow --timeout 50")
	before, err := os.ReadFile(path)
	e2e.Must(t, err)
	update := l.Start("run --update --verbose --timeout 10m", path).Await("TIMEOUT")
	e2e.Must(t, update.OS().Signal(syscall.SIGTERM))
	ended := update.Finish()
	after, err := os.ReadFile(path)
	e2e.Must(t, err)
	if ended.Code != exit.Interrupted || !bytes.Equal(before, after) {
		t.Fatalf("it ended with %d, and left\n%.500s", ended.Code, after)
	}
}

func TestCtrlCAndAClosedStdoutLeaveThingsTidy(t *testing.T) {
	t.Parallel()
	for name, closeStdout := range map[string]bool{"Ctrl-C": false, "closed stdout": true} {
		t.Run(name, func(t *testing.T) {
			e2e.EachEngine(t, func(l e2e.Lab) {
				totals := func() (sent, done, pending, dead int) {
					shown := l.OK("evidence --strict")
					e := shown.Named("EVIDENCE")[0]
					return shown.Number(e, "sent"), shown.Number(e, "done"), shown.Number(e, "pending"), shown.Number(e, "dead")
				}
				cutShort(l, "s06 produce --count 1000000 --invalid 0", closeStdout)
				if sent, _, pending, _ := totals(); sent != pending || sent != len(l.AtRest(order.Orders)) {
					l.Fatalf("%d sends were confirmed, and %d arrived", sent, pending)
				}
				l.OK("s06 produce --count 500 --invalid 0")
				cutShort(l, "s06 consume --count 1000000", closeStdout)
				if sent, done, pending, _ := totals(); done == 0 || sent != done+pending || pending != len(l.AtRest(order.Orders)) {
					l.Fatalf("of %d orders, %d are done and %d pending", sent, done, pending)
				}

				l.OK("clear --force")
				l.OK("policy set --max-attempts 1")
				const letters = 400
				l.OK("s06 produce --count " + strconv.Itoa(letters))
				l.OK("s06 consume --no-ack --count " + strconv.Itoa(letters))
				l.OK("s06 browse --target dlq --timeout 1m --wait-for " + strconv.Itoa(letters))
				cutShort(l, "s06 replay --all", closeStdout)
				if _, _, pending, dead := totals(); dead == 0 || pending+dead != letters || pending != len(l.AtRest(order.Orders)) {
					l.Fatalf("%d orders are pending and %d dead", pending, dead)
				}
			})
		})
	}
}
