// Package sqlite opens the lab's databases: durable, and brought up to date by numbered migrations.
package sqlite

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acklab/internal/platform/scratch"

	_ "modernc.org/sqlite" // Pure Go, so that one command cross-compiles for every laptop.
)

// Format describes what a database file holds.
type Format struct {
	// Migrations[n] is the SQL that takes version n to n+1. A released entry never changes: add one.
	Migrations []string
	Pragmas    []string      // applied first, as "name(value)"
	Wait       time.Duration // for another process's lock
}

// EXTRA also syncs a rollback journal's removal, which is the commit. On macOS only fullfsync reaches the disk itself.
var durable = []string{"synchronous(EXTRA)", "fullfsync(ON)"}

// Open opens or creates a database on one connection, and migrates it. Every commit is synced to disk.
// A file that is damaged, or from a later release, is left untouched. Its errors are for Explain.
func Open(path string, format Format) (*sql.DB, error) {
	if err := createIfMissing(path, format); err != nil {
		return nil, err
	}
	version, err := inspect(path, format)
	if err != nil {
		return nil, err
	}
	db, err := connect(path, "rw", format)
	if err != nil {
		return nil, err
	}
	if err := migrate(db, version, format.Migrations); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func connect(path, mode string, format Format) (*sql.DB, error) {
	// As a URL, so that a ? or # in the path stays part of it.
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	location.RawQuery = url.Values{
		"mode": {mode}, "_txlock": {"immediate"},
		"_pragma": slices.Concat([]string{fmt.Sprintf("busy_timeout(%d)", format.Wait.Milliseconds())},
			format.Pragmas, durable),
	}.Encode()
	db, err := sql.Open("sqlite", location.String())
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, err
}

// createIfMissing builds the file aside, so that one found empty or half made can only be damaged.
func createIfMissing(path string, format Format) error {
	// The logs first: once another process has made one, the file is there too.
	orphaned := hasContent(path+"-wal") || hasContent(path+"-journal")
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if orphaned {
		return damage("it is missing, though its log is there")
	}
	space, err := scratch.In(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer func() { _ = space.Remove() }()
	draft := filepath.Join(space.Path, "new.db") // in a folder, with its journal
	if err := cmp.Or(os.Mkdir(space.Path, 0o700), os.WriteFile(draft, nil, 0o600)); err != nil {
		return err
	}
	db, err := connect(draft, "rw", Format{Pragmas: []string{fmt.Sprintf("page_size(%d)", pageSize)}})
	if err != nil {
		return err
	}
	if err := cmp.Or(migrate(db, 0, format.Migrations), db.Close()); err != nil {
		return err
	}
	// A link never replaces the file of a process that got there first. Not every file system has links.
	err = os.Link(draft, path)
	if err != nil && !hasContent(path) {
		return os.Rename(draft, path)
	}
	return nil
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}
