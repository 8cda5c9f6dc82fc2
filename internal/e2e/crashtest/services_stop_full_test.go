//go:build full && linux

package crashtest_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"acklab/internal/e2e"
)

func TestNothingOfAServicesCheckOutlivesLab(t *testing.T) {
	t.Parallel()
	for i, trial := range allTrials {
		s := service{name: "stalls after_a_fault", store: inPostgres}
		switch trial {
		case "clean":
			s.name = "stalls at_once"
		case "hang":
			s.store = inShop
		case "storm":
			s.store = inSQLite
		}
		for j, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
			t.Run(fmt.Sprint(trial, "-", signal), func(t *testing.T) {
				t.Parallel()
				if (i+j)%2 == 1 {
					e2e.LeaveToRelease(t)
				}
				d := s.deploy(t, "builtin")
				if s.store == inPostgres {
					defer watchDatabase(d)()
				}
				d.interrupt(trial, signal)
			})
		}
	}
}

// stall starts a check, and returns once its worker has an order. Each of its processes has the mark.
func (d deployment) stall(flags ...string) (checking e2e.Running, mark string) {
	stalled := filepath.Join(d.TempDir(), "stalled")
	mark = "STALLED=" + stalled
	d.Lab = d.With(mark)
	checking = d.start(append(flags, "--timeout", "5m")...)
	d.Eventually("the service's stall", func() bool {
		_, err := os.Stat(stalled)
		return err == nil || len(checking.SoFar().Named("CHECKED")) > 0
	})
	return checking, mark
}

// interrupt signals lab in the middle of a trial, and waits until its processes and listeners have gone.
func (d deployment) interrupt(trial string, signal syscall.Signal) {
	checking, mark := d.stall("--trial", trial)
	processes := marked(mark)
	listening := listenersOf(processes)
	e2e.Must(d.T, checking.OS().Signal(signal))
	if seen := checking.Finish(); len(seen.Named("CHECKED")) > 0 || len(listening) < 3 {
		d.Fatalf("it was not under way, with %v and %v:\n%s", processes, listening, seen)
	}
	d.awaitNothingLeft(mark, listening)
}

func (d deployment) awaitNothingLeft(mark string, listening []string) {
	d.Eventually("the end of every process", func() bool { return len(marked(mark)) == 0 })
	all := listeners()
	if left := slices.DeleteFunc(listening, func(socket string) bool { return all[socket] == "" }); len(left) > 0 {
		d.Errorf("%v still listen", left)
	}
}

// watchDatabase returns a check that the server ran on, and heard only the service and the --effects query.
func watchDatabase(d deployment) (check func()) {
	const birth = "SELECT pg_postmaster_start_time()"
	born := d.db.Query(birth)
	d.db.Query("ALTER DATABASE " + d.db.Name + " SET log_statement = 'all'")
	return func() {
		d.Eventually("the end of every session", func() bool {
			return d.db.Query("SELECT count(*) FROM pg_stat_activity "+
				"WHERE datname = current_database() AND backend_type = 'client backend'") == "1"
		})
		if d.db.Query(birth) != born {
			d.Error("PostgreSQL was restarted")
		}
		log, err := os.ReadFile(d.db.LogFile)
		e2e.Must(d.T, err)
		heard := false
		for line := range strings.Lines(string(log)) {
			rest, ours := strings.CutPrefix(line, "["+d.db.Name+"|")
			client, statement, logged := strings.Cut(rest, "] LOG:  statement: ")
			heard = heard || (ours && client == "test")
			if ours && logged && client != "service" && client != "test" && statement != effectsQuery+"\n" {
				d.Errorf("PostgreSQL was sent %s", line)
			}
		}
		if !heard {
			d.Errorf("no statement was logged:\n%s", log)
		}
	}
}

// marked lists the folders in /proc of the processes that have inherited a variable.
func marked(variable string) []string {
	all, _ := filepath.Glob("/proc/[0-9]*")
	return slices.DeleteFunc(all, func(process string) bool {
		environment, _ := os.ReadFile(process + "/environ")
		return !bytes.Contains(environment, []byte(variable+"\x00"))
	})
}

// listeners has the address of each of the machine's listening TCP sockets, named as its descriptors' links name it.
func listeners() map[string]string {
	sockets := map[string]string{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		rows, _ := os.ReadFile(table)
		for row := range strings.Lines(string(rows)) {
			if fields := strings.Fields(row); fields[3] == "0A" {
				sockets["socket:["+fields[9]+"]"] = fields[1]
			}
		}
	}
	return sockets
}

func listenersOf(processes []string) []string {
	var own []string
	all := listeners()
	for _, process := range processes {
		descriptors, _ := filepath.Glob(process + "/fd/*")
		for _, descriptor := range descriptors {
			if socket, _ := os.Readlink(descriptor); all[socket] != "" {
				own = append(own, socket)
			}
		}
	}
	return own
}
