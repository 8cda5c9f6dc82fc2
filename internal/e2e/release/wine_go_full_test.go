//go:build full && release

package release_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

var wineWithGo = flag.Bool("wine.go", false, "build Go for Windows, and a student's exercises with it under Wine")

// withGo puts a Windows Go on the user's PATH, built from the sources that come with this one.
// It shares this one's modules and build cache, to spare the network and minutes of compiling.
func (w wine) withGo() wine {
	t, goroot := w.l.T, w.l.TempDir()
	goEnv := func(name string) string { return strings.TrimSpace(e2e.MustShell(t, e2e.Root, nil, "go", "env", name)) }
	for _, name := range []string{"VERSION", "go.env", "lib", "src", "pkg/include"} {
		e2e.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(goroot, name)), 0o700))
		e2e.Must(t, os.Symlink(filepath.Join(goEnv("GOROOT"), name), filepath.Join(goroot, name)))
	}
	e2e.MustShell(t, goroot, forWindows, "go", "build", "-trimpath", "-o", "bin/", "cmd/go")
	e2e.MustShell(t, goroot, forWindows, "go", "build", "-trimpath", "-o", "pkg/tool/windows_amd64/", "cmd/asm",
		"cmd/compile", "cmd/link")
	onZ := func(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }
	// With -work, Go keeps its scratch folder, which Wine 8 would not let it delete.
	w.env = []string{"WINEPATH=" + onZ(goroot+"/bin"), "GOROOT=" + onZ(goroot), "GOMODCACHE=" + onZ(goEnv("GOMODCACHE")),
		"GOCACHE=" + onZ(goEnv("GOCACHE")), "GOFLAGS=-trimpath -work", "GOPROXY=off", "CGO_ENABLED=0"}
	return w
}

func TestAStudentsEditUnderWine(t *testing.T) {
	if !*wineWithGo {
		t.Skip("it takes minutes; ask for it with -wine.go")
	}
	w := underWine(t).withGo()
	w.rebuildToDelete()
	w.run("broker start --detach --port 0").Is(exit.OK, "BROKER_READY")
	w.run("s06 produce --invalid 1 --count 2").Is(exit.OK)
	w.run("--training s06 consume").Is(exit.OK, "RECEIVE order=order-1", "WORK", "COMMIT").Says("Running your code")
	w.run("check dead-letters").Explains("committed although it is invalid")

	e2e.Rewrite(t, filepath.Join(w.labRoot, "exercises", "deadletters", "worker.go"), "// TODO", e2e.Validated+"// TODO")
	w.run("s06 produce --invalid 1 --count 2 --namespace edited").Is(exit.OK)
	w.run("--training s06 consume --namespace edited").Is(exit.OK, "RECEIVE order=order-1", "ROLLBACK")
	w.run("check dead-letters").Is(exit.OK)

	w.run("s05 produce").Is(exit.OK)
	w.run("--training s05 consume --crash").Is(exit.Crash)
	w.run("broker stop").Is(exit.OK, "BROKER_STOPPED")
}
