//go:build full

package e2e

import (
	"context"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"acklab/internal/driver/artemis/launcher"
	"acklab/internal/event"
	"acklab/internal/platform/proc"
	"acklab/internal/stomp"
)

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// stockArtemis is an instance as Artemis's own tool creates it, with no plug-in. edit changes its etc folder.
func stockArtemis(t *testing.T, edit func(etc string)) (lab, stomp.Endpoint) {
	l := inNewHome(t, "artemis")
	installed, err := launcher.Install(l.ctx(), launcher.InstallOptions{Progress: io.Discard})
	must(t, err)
	instance := filepath.Join(t.TempDir(), "instance")
	admin := stomp.Endpoint{Host: freeAddress(t), User: "teacher", Password: "te:acher-secret"}
	out, err := exec.Command("sh", filepath.Join(installed.Dir, "bin", "artemis"), "create", instance, "--silent", "--require-login",
		"--user", admin.User, "--password", admin.Password, "--no-web", "--no-autotune", "--nio", "--java-memory", "512M").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	etc := filepath.Join(instance, "etc")
	rewrite(t, filepath.Join(etc, "broker.xml"), `(?s)<acceptors>.*</acceptors>`,
		`<acceptors><acceptor name="stomp">tcp://`+admin.Host+`?protocols=STOMP</acceptor></acceptors>`)
	rewrite(t, filepath.Join(etc, "broker.xml"), `<max-disk-usage>90<`, `<max-disk-usage>-1<`)
	edit(etc)

	server := exec.Command("sh", filepath.Join(instance, "bin", "artemis"), "run")
	proc.Isolate(server)
	must(t, server.Start())
	t.Cleanup(func() {
		_ = proc.KillTree(server.Process)
		_ = server.Wait()
	})
	l.eventually("Artemis serve", func() bool {
		conn, err := stomp.Dial(context.Background(), admin)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
	return l.with("LAB_BROKER=" + admin.URLWithLogin()), admin
}

func TestTheStationOnArtemisWithoutThePlugin(t *testing.T) {
	t.Parallel()
	l, _ := stockArtemis(t, func(string) {})
	l = l.with("LAB_PREFIX=stock")
	received, _ := typeStationWithoutPlugin(l, l, "stock")
	if !slices.ContainsFunc(received, func(e event.Event) bool { return e.Get("attempt") == "unknown" }) {
		t.Fatal(received)
	}
	for _, e := range received {
		if (e.Get("JMSRedelivered") == "true") != (e.Get("attempt") == "unknown") {
			t.Fatal(received)
		}
	}
}
