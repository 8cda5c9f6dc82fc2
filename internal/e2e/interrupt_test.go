package e2e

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

	"acklab/internal/platform/exit"
	"acklab/internal/shop/order"
)

// cutShort ends a command in mid-stream, by Ctrl-C or by closing its stdout. The
// command has more to print than a pipe holds, so it cannot have finished by then.
func (l lab) cutShort(command string, closeStdout bool) {
	l.Helper()
	cmd := exec.CommandContext(l.ctx(), binary, strings.Fields(command)...)
	cmd.Env = slices.Concat(os.Environ(), l.env, []string{"LAB_HOME=" + string(l.box.Home), "LAB_BROKER=", "LAB_NAMESPACE="})
	stdout, err := cmd.StdoutPipe()
	must(l.T, err)
	must(l.T, cmd.Start())
	lines, want := bufio.NewScanner(stdout), exit.Interrupted
	for range 10 {
		lines.Scan()
	}
	if closeStdout {
		must(l.T, stdout.Close())
		want = exit.Failure
	} else {
		must(l.T, cmd.Process.Signal(os.Interrupt))
	}
	for lines.Scan() { // Lets it finish its last lines.
		_ = lines.Text()
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != int(want) {
		l.Fatalf("%s ended with %v", command, cmd.ProcessState)
	}
}

func TestAnUpdateThatIsToldToStopLeavesTheFileAlone(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	path := l.transcript("$ lab s05 produce --count 3000", "$ lab s06 consume --follow --timeout 50")
	before, err := os.ReadFile(path)
	must(t, err)
	update := l.start("run --update --verbose --timeout 10m", path).await("TIMEOUT")
	must(t, update.OS().Signal(syscall.SIGTERM))
	ended := update.finish()
	after, err := os.ReadFile(path)
	if must(t, err); ended.Code != exit.Interrupted || !bytes.Equal(before, after) {
		t.Fatalf("it ended with %d, and left\n%.500s", ended.Code, after)
	}
}

func TestCtrlCAndAClosedStdoutLeaveThingsTidy(t *testing.T) {
	t.Parallel()
	for name, closeStdout := range map[string]bool{"Ctrl-C": false, "closed stdout": true} {
		t.Run(name, func(t *testing.T) {
			eachEngine(t, func(l lab) {
				totals := func() (sent, done, pending, dead int) {
					shown := l.ok("evidence --strict")
					e := shown.Named("EVIDENCE")[0]
					return shown.number(e, "sent"), shown.number(e, "done"), shown.number(e, "pending"), shown.number(e, "dead")
				}
				l.cutShort("s06 produce --count 1000000 --invalid 0", closeStdout)
				if sent, _, pending, _ := totals(); sent != pending || sent != len(l.atRest(order.Orders)) {
					l.Fatalf("%d sends were confirmed, and %d arrived", sent, pending)
				}
				l.ok("s06 produce --count 500 --invalid 0")
				l.cutShort("s06 consume --count 1000000", closeStdout)
				if sent, done, pending, _ := totals(); done == 0 || sent != done+pending || pending != len(l.atRest(order.Orders)) {
					l.Fatalf("of %d orders, %d are done and %d pending", sent, done, pending)
				}

				l.ok("clear --force")
				l.ok("policy set --max-attempts 1")
				const letters = 400
				l.ok("s06 produce --count " + strconv.Itoa(letters))
				l.ok("s06 consume --no-ack --count " + strconv.Itoa(letters))
				l.ok("s06 browse --target dlq --timeout 1m --wait-for " + strconv.Itoa(letters))
				l.cutShort("s06 replay --all", closeStdout)
				if _, _, pending, dead := totals(); dead == 0 || pending+dead != letters || pending != len(l.atRest(order.Orders)) {
					l.Fatalf("%d orders are pending and %d dead", pending, dead)
				}
			})
		})
	}
}
