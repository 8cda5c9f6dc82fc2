package language

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
)

// PrepareEmbedded builds a Maven project that lab carries, and returns what starts its main class, from any folder.
// If overlay names a project's folder, its classes are added. None takes the place of one of lab's.
func PrepareEmbedded(
	ctx context.Context, project fs.FS, main, overlay string, say func(format string, args ...any),
) (Launch, error) {
	return prepareIn(ctx, say, func(b builder) (launch Launch, err error) {
		if b.project, err = b.unpack(ctx, project); err != nil {
			return Launch{}, err
		}
		built, err := b.compileJava(ctx, "lab's Java worker")
		if err != nil {
			return Launch{}, err
		}
		entries := []string{built.classes, built.jars}
		if overlay != "" {
			if b.project, err = filepath.Abs(overlay); err != nil {
				return Launch{}, err
			}
			over, err := b.compileJava(ctx, b.project)
			if err != nil {
				return Launch{}, err
			}
			entries = []string{built.classes, over.classes, built.jars, over.jars}
		}
		return built.launch(main, entries...), nil
	})
}

// unpack writes a project into the cache, where Maven and javac can read it.
func (b builder) unpack(ctx context.Context, project fs.FS) (string, error) {
	var parts []string
	err := fs.WalkDir(project, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(project, file)
		parts = append(parts, file, string(content))
		return err
	})
	if err != nil {
		return "", err
	}
	return b.cached(ctx, "sources-"+fingerprint(parts...), func(scratch string) error {
		if err := os.CopyFS(scratch, project); err != nil {
			return unwritable(err)
		}
		return nil
	})
}
