package launcher

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"acklab/internal/home"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

// cache is the folder that all of a user's lab homes take Artemis from.
type cache string

func findCache() (cache, error) {
	dir, err := home.Cache()
	return cache(dir), err
}

func (c cache) home() string    { return filepath.Join(string(c), folderName) }
func (c cache) scratch() string { return c.home() + ".partial" }

// A filler leaves a checked distribution in scratch/folderName, and names its source.
type filler func(ctx context.Context, scratch string) (source string, err error)

// fillCache runs fill unless the cache is good already. The result arrives by
// one rename, so that an install that is cut short leaves nothing to be used.
func (i installer) fillCache(ctx context.Context, good func(home string) bool, fill filler) (Installation, error) {
	cache, err := findCache()
	if err != nil {
		return Installation{}, asCacheError(err)
	}
	if good(cache.home()) { // Before the lock, so that a read-only cache works.
		return Installation{cache.home(), "cache"}, nil
	}
	if err := os.MkdirAll(string(cache), 0o755); err != nil {
		return Installation{}, asCacheError(err)
	}
	lock, err := proc.Lock(ctx, cache.home()+".lock", func() {
		i.note("Waiting for another lab command to finish installing Artemis.")
	})
	if err != nil {
		return Installation{}, asCacheError(err)
	}
	defer lock.Close()
	if good(cache.home()) {
		return Installation{cache.home(), "cache"}, nil
	}

	if err := cmp.Or(os.RemoveAll(cache.scratch()), os.Mkdir(cache.scratch(), 0o755)); err != nil {
		return Installation{}, asCacheError(err)
	}
	defer func() { _ = os.RemoveAll(cache.scratch()) }()
	source, err := fill(ctx, cache.scratch())
	if err != nil {
		return Installation{}, err
	}
	if err := replace(cache.home(), filepath.Join(cache.scratch(), folderName)); err != nil {
		return Installation{}, asCacheError(err)
	}
	return Installation{cache.home(), source}, nil
}

func replace(old, with string) error {
	if err := os.RemoveAll(old); err != nil {
		return err
	}
	return proc.Rename(with, old)
}

func asCacheError(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return exit.Errorf(exit.Failure,
		"Cannot put Artemis in the cache: %w. Set LAB_CACHE to a folder that you can write to, with 150 MB free.", err)
}
