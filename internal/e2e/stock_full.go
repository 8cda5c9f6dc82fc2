//go:build full

package e2e

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"acklab/internal/driver/artemis/launcher"
	"acklab/internal/platform/proc"
	"acklab/internal/remote"
	"acklab/internal/stomp"
)

// StockArtemis is an instance as Artemis's own tool creates it, with no plug-in. edit changes its etc folder.
func StockArtemis(t *testing.T, edit func(etc string)) (Lab, remote.Endpoint) {
	l := InNewHome(t, "artemis")
	admin := startStock(l, t.TempDir(), t.Cleanup, edit)
	return l.With("LAB_BROKER=" + admin.URLWithLogin()), admin
}

// startStock makes the instance in dir, and gives atEnd what stops it.
func startStock(l Lab, dir string, atEnd func(func()), edit func(etc string)) remote.Endpoint {
	t := l.T
	installed, err := launcher.Install(l.Ctx(), launcher.InstallOptions{Progress: io.Discard})
	Must(t, err)
	instance := filepath.Join(dir, "instance")
	admin := remote.Endpoint{Host: FreeAddress(t), User: "teacher", Password: "te:acher-secret"}
	// As for lab's own broker: the optimising compiler and a concurrent collector cost more than they give.
	quickStart := append(os.Environ(),
		"JAVA_ARGS_APPEND=-XX:TieredStopAtLevel=1 -XX:-UseG1GC -XX:-UseStringDeduplication -XX:+UseSerialGC")
	create := exec.Command("sh", filepath.Join(installed.Dir, "bin", "artemis"), "create", instance, "--silent",
		"--require-login",
		"--user", admin.User, "--password", admin.Password, "--no-web", "--no-autotune", "--nio", "--java-memory", "512M")
	create.Env = quickStart
	if out, err := create.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	etc := filepath.Join(instance, "etc")
	Rewrite(t, filepath.Join(etc, "broker.xml"), `(?s)<acceptors>.*</acceptors>`,
		`<acceptors><acceptor name="stomp">tcp://`+admin.Host+`?protocols=STOMP</acceptor></acceptors>`)
	Rewrite(t, filepath.Join(etc, "broker.xml"), `<max-disk-usage>90<`, `<max-disk-usage>-1<`)
	edit(etc)

	server := exec.Command("sh", filepath.Join(instance, "bin", "artemis"), "run")
	server.Env = quickStart
	proc.Isolate(server)
	Must(t, server.Start())
	atEnd(func() {
		_ = proc.KillTree(server.Process)
		_ = server.Wait()
	})
	serving := false
	defer func() {
		if !serving {
			log, _ := os.ReadFile(filepath.Join(instance, "log", "artemis.log"))
			t.Logf("its log:\n%s", log)
		}
	}()
	l.Eventually("Artemis serve", func() bool {
		conn, err := stomp.Dial(context.Background(), admin)
		if serving = err == nil; serving {
			conn.Close()
		}
		return serving
	})
	return admin
}
