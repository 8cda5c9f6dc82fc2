// Package training builds the lab with the student's own exercises.
package training

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"acklab/internal/home"
	"acklab/internal/platform/outfile"
	"acklab/internal/platform/proc"
)

const mainPackage = "./cmd/lab-training"

// ErrNoGo means that this machine cannot build a Go exercise.
var ErrNoGo = errors.New("Go is needed to build your exercises, and is not on PATH. " +
	"Install Go 1.26 or later from https://go.dev/dl/, and open a new terminal.")

// Built is the lab with a student's exercises.
type Built struct {
	Binary string
	Broken map[string]string // by Answer.File: why Go refused it. The binary has a stand-in for each.
}

// Build compiles the answers in an exercises folder. One that does not compile spoils no other.
func Build(
	ctx context.Context, exercises string, answers []Answer, say func(format string, args ...any),
) (Built, error) {
	root, err := findSources()
	if err != nil {
		return Built{}, err
	}
	if _, err := exec.LookPath("go"); err != nil {
		return Built{}, ErrNoGo
	}
	dir, err := buildFolder(exercises)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return Built{}, unwritable(err)
	}
	lock, err := proc.Lock(ctx, filepath.Join(dir, "lock"), func() {})
	if err != nil {
		return Built{}, unwritable(err)
	}
	defer lock.Close()
	built := filepath.Join(dir, "latest.exe")
	if _, err := os.Stat(built); err != nil {
		say("Building your exercises for the first time; this can take a minute.")
	}
	files, err := newOverlay(root, exercises, dir, answers)
	if err != nil {
		return Built{}, err
	}
	for {
		complaints, err := compile(ctx, root, built, files, say)
		switch {
		case err != nil:
			return Built{}, err
		case complaints == "":
			binary, err := runnableCopy(built)
			return Built{binary, files.broken}, err
		case !files.standInForBlamed(complaints):
			return Built{}, fmt.Errorf(
				"Go could not build the exercises. Check that `go version` is 1.26 or later. It said:\n%s", indent(complaints))
		}
	}
}

// Forget deletes what was built from an exercises folder that is itself thrown away.
func Forget(exercises string) error {
	dir, err := buildFolder(exercises)
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

func buildFolder(exercises string) (string, error) {
	cache, err := home.Cache()
	return filepath.Join(cache, "training", digest([]byte(exercises))), err
}

func unwritable(err error) error {
	return fmt.Errorf("There is nowhere to build your exercises (%w). Set LAB_CACHE to a folder that you may write to.",
		err)
}

// compile returns Go's complaints, or "" once target is built.
func compile(
	ctx context.Context, root, target string, files *overlay, say func(string, ...any),
) (complaints string, err error) {
	overlayFile, err := files.write()
	if err != nil {
		return "", err
	}
	goTool := func(env []string, args ...string) (string, bool) {
		cmd := proc.Command(ctx, append([]string{"GOOS=", "GOARCH=", "GOWORK=off"}, env...), "go", args...)
		cmd.Dir = root
		out, err := cmd.CombinedOutput()
		return strings.TrimSpace(string(out)), err == nil
	}
	build := []string{"build", "-buildvcs=false", "-ldflags=-s -w", "-overlay", overlayFile, "-o", target, mainPackage}
	out, ok := goTool([]string{"GOPROXY=off"}, build...)
	if !ok && (strings.Contains(out, "GOPROXY=off") || strings.Contains(out, "toolchain not available")) {
		say("This first build needs the network, to download Go libraries. Later ones do not.")
		out, ok = goTool(nil, "list", "-deps", "./internal/cli")
		if !ok && ctx.Err() == nil {
			return "", fmt.Errorf(
				"The libraries could not be downloaded. Connect to the network, and run this again. Go said:\n%s", indent(out))
		}
		out, ok = goTool(nil, build...)
	}
	if ok || ctx.Err() != nil {
		return "", ctx.Err()
	}
	return cmp.Or(out, "nothing"), nil
}

func indent(output string) string {
	var kept []string
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "go: downloading") && len(kept) < 10 {
			kept = append(kept, "  "+strings.TrimSpace(line))
		}
	}
	return strings.Join(kept, "\n")
}

func digest(data []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(data)) }

// runnableCopy names a copy after its content. Windows cannot replace a program that is
// running, and this way the next build never has to.
func runnableCopy(built string) (string, error) {
	content, err := os.ReadFile(built)
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(built), "lab-"+digest(content)+".exe")
	if os.Chtimes(path, time.Now(), time.Now()) == nil {
		return path, nil
	}
	older, _ := os.ReadDir(filepath.Dir(built))
	for _, file := range older {
		if info, err := file.Info(); err == nil && strings.HasPrefix(file.Name(), "lab-") &&
			time.Since(info.ModTime()) > 5*time.Minute {
			_ = os.Remove(filepath.Join(filepath.Dir(built), file.Name())) // It stays if Windows still runs it.
		}
	}
	return path, outfile.Replace(path, content, 0o700)
}
