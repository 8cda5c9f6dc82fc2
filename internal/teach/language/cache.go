package language

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"acklab/internal/platform/proc"
	"acklab/internal/platform/scratch"
)

// builder prepares one project.
type builder struct {
	project, cache string
	say            func(format string, args ...any)
}

func fingerprint(parts ...string) string {
	return fmt.Sprintf("%.10x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// fingerprintFiles covers the names and contents of the project's files, and whatever else a build depends on.
func (b builder) fingerprintFiles(files []string, others ...string) (string, error) {
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(b.project, file))
		if err != nil {
			return "", unreadable(err)
		}
		others = append(others, file, string(content))
	}
	return fingerprint(others...), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// unless runs work if done is false, in one process at a time for each name.
func (b builder) unless(ctx context.Context, name string, done func() bool, work func() error) error {
	if done() {
		return nil
	}
	if err := os.MkdirAll(b.cache, 0o755); err != nil {
		return unwritable(err)
	}
	lock, err := proc.Lock(ctx, filepath.Join(b.cache, name+".lock"), func() {
		b.say("Waiting for another lab command to finish the same build.")
	})
	if err != nil {
		return unwritable(err)
	}
	defer lock.Close()
	if done() {
		return nil
	}
	return work()
}

// cached returns the cache's folder of that name, which fill makes on first use.
// It arrives by one rename and never changes, so no worker sees half a build.
func (b builder) cached(ctx context.Context, name string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(b.cache, name)
	return dir, b.unless(ctx, name, func() bool { return exists(dir) }, func() error {
		// Each try has its own scratch, since the tool of a killed lab may still be writing to the last.
		partial, err := scratch.In(b.cache)
		if err != nil {
			return unwritable(err)
		}
		defer func() { _ = partial.Remove() }()
		if err := os.Mkdir(partial.Path, 0o700); err != nil {
			return unwritable(err)
		}
		if err := fill(partial.Path); err != nil {
			return err
		}
		if err := proc.Rename(partial.Path, dir); err != nil {
			return unwritable(err)
		}
		return nil
	})
}
