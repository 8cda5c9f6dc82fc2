package launcher

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"acklab/internal/platform/exit"
)

// InstallOptions says where Artemis comes from, and where to tell of progress.
type InstallOptions struct {
	// From is the official archive, or the folder unpacked from it. It is copied
	// into the cache, so that later starts need neither it nor a network.
	From string
	// Progress, if set, takes notes for a person.
	Progress io.Writer
	// Terminal says that Progress can show a progress bar.
	Terminal bool
}

// Installation is an unpacked Artemis.
type Installation struct {
	Dir string
	// Source is "folder", "archive", "cache", "maven" or "download".
	Source string
}

// Installed finds an Artemis that is ready to run, without fetching one.
func Installed() (dir string, ok bool) {
	if home := os.Getenv("ARTEMIS_HOME"); home != "" && looksInstalled(home) {
		dir, err := filepath.Abs(home)
		return dir, err == nil
	}
	if cache, err := findCache(); err == nil && looksInstalled(cache.home()) {
		return cache.home(), true
	}
	return "", false
}

// Install takes Artemis from the first of: From or ARTEMIS_HOME, the cache, Maven, the web.
func Install(ctx context.Context, options InstallOptions) (Installation, error) {
	return installer{options, official}.install(ctx)
}

type installer struct {
	InstallOptions
	release
}

func (i installer) install(ctx context.Context) (Installation, error) {
	if i.Progress == nil {
		i.Progress = io.Discard
	}
	if i.From != "" {
		return i.fromPath(ctx, i.From, "--from")
	}
	if home := os.Getenv("ARTEMIS_HOME"); home != "" {
		if looksInstalled(home) {
			dir, err := filepath.Abs(home)
			return Installation{dir, "folder"}, err
		}
		return i.fromPath(ctx, home, "ARTEMIS_HOME")
	}
	return i.fillCache(ctx, looksInstalled, i.fetch)
}

// fromPath installs from what the user named in setting. It also mends a damaged cache.
func (i installer) fromPath(ctx context.Context, path, setting string) (Installation, error) {
	var source string
	var place func(target string) error
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return Installation{}, exit.Errorf(exit.Failure,
			"%s names %s, which cannot be read. Give %s or its unpacked folder, or leave %[1]s out.",
			setting, path, archiveName)
	case info.IsDir() && i.matchesFolder(path):
		source, place = "folder", func(target string) error { return os.CopyFS(target, os.DirFS(path)) }
	case info.Mode().IsRegular() && i.matchesArchive(path):
		source, place = "archive", func(target string) error { return unpack(ctx, path, target) }
	default:
		return Installation{}, exit.Errorf(exit.Failure,
			"%s names %s, which is not a whole copy of Artemis %s. Give %s or its unpacked folder, or leave %[1]s out.",
			setting, path, Version, archiveName)
	}
	installation, err := i.fillCache(ctx, i.matchesFolder, func(_ context.Context, scratch string) (string, error) {
		return source, asCacheError(place(filepath.Join(scratch, folderName)))
	})
	if err != nil {
		return Installation{}, err
	}
	return Installation{installation.Dir, source}, nil
}

// fetch gets the archive over the network and unpacks it in scratch.
func (i installer) fetch(ctx context.Context, scratch string) (source string, err error) {
	archive := filepath.Join(scratch, archiveName)
	if mvn, err := exec.LookPath("mvn"); err == nil {
		i.note("Fetching Artemis %s with Maven (%d MB, once).", Version, i.archiveSize/1e6)
		if err := i.fetchWithMaven(ctx, mvn, archive); err == nil {
			source = "maven"
		} else if ctx.Err() == nil {
			i.note("Maven could not fetch it (%s).", excerpt(err.Error()))
		}
	}
	if source == "" && ctx.Err() == nil {
		i.note("Downloading Artemis %s (%d MB, once).", Version, i.archiveSize/1e6)
		source, err = "download", i.download(ctx, archive)
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", err
	}
	return source, asCacheError(unpack(ctx, archive, filepath.Join(scratch, folderName)))
}

func (i installer) note(format string, args ...any) {
	_, _ = fmt.Fprintf(i.Progress, format+"\n", args...)
}
