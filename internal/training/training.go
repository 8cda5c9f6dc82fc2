// Package training builds the lab with the student's own exercises.
package training

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"acklab/internal/exit"
	"acklab/internal/home"
	"acklab/internal/proc"
)

const mainPackage = "./cmd/lab-training"

// FindRoot returns the lab root: the launcher's, else the one around the working folder or the binary.
func FindRoot() (string, error) {
	here, _ := os.Getwd()
	self, _ := os.Executable()
	for _, dir := range []string{os.Getenv("LAB_ROOT"), here, self} {
		for ; dir != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(dir, mainPackage, "main.go")); err == nil {
				return dir, nil
			}
		}
	}
	return "", exit.Errorf(exit.Usage, "Your exercises cannot be found from here. Go to the lab root, "+
		"the folder that holds RUN.md and exercises, and run this again.")
}

// Build compiles the exercises if they changed, and returns the binary.
func Build(ctx context.Context, say func(format string, args ...any)) (string, error) {
	root, err := FindRoot()
	if err != nil {
		return "", err
	}
	if _, err := exec.LookPath("go"); err != nil {
		return "", errors.New("Go is needed to build your exercises, and is not on PATH. " +
			"Install Go 1.26 or later from https://go.dev/dl/, and open a new terminal.")
	}
	cache, err := home.Cache()
	dir := filepath.Join(cache, "training", digest([]byte(root)))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err == nil {
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return "", fmt.Errorf("There is nowhere to build your exercises (%w). Set LAB_CACHE to a folder that you may write to.", err)
	}
	defer func() { _ = lock.Unlock() }()
	built := filepath.Join(dir, "latest.exe")
	if _, err := os.Stat(built); err != nil {
		say("Building your exercises for the first time; this can take a minute.")
	}
	if err := compile(ctx, root, built, say); err != nil {
		return "", err
	}
	return runnableCopy(built)
}

func compile(ctx context.Context, root, target string, say func(string, ...any)) error {
	goTool := func(env []string, args ...string) (string, bool) {
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir, cmd.Env = root, append(append(os.Environ(), "GOOS=", "GOARCH=", "GOWORK=off"), env...)
		out, err := cmd.CombinedOutput()
		return strings.TrimSpace(string(out)), err == nil
	}
	build := []string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", target, mainPackage}
	out, ok := goTool([]string{"GOPROXY=off"}, build...)
	if !ok && (strings.Contains(out, "GOPROXY=off") || strings.Contains(out, "toolchain not available")) {
		say("This first build needs the network, to download Go libraries. Later ones do not.")
		if out, ok = goTool(nil, "list", "-deps", mainPackage); !ok && ctx.Err() == nil {
			return fmt.Errorf("The libraries could not be downloaded. Connect to the network, and run this again. Go said:\n%s", indent(out))
		}
		out, ok = goTool(nil, build...)
	}
	switch {
	case ok || ctx.Err() != nil:
		return ctx.Err()
	case strings.Contains(out, ".go:"):
		return fmt.Errorf("Your code does not compile. All exercises are built together, so mend the first line that Go names, "+
			"whichever file it is in:\n%s", indent(out))
	default:
		return fmt.Errorf("Go could not build the exercises. Check that `go version` is 1.26 or later. It said:\n%s", indent(out))
	}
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
		if info, err := file.Info(); err == nil && strings.HasPrefix(file.Name(), "lab-") && time.Since(info.ModTime()) > 5*time.Minute {
			_ = os.Remove(filepath.Join(filepath.Dir(built), file.Name())) // It stays if Windows still runs it.
		}
	}
	return path, proc.WriteWhole(path, content, 0o700)
}
