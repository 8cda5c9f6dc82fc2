// Package sqlite opens the lab's databases: durable, and with a format version.
package sqlite

import (
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // Pure Go, so that one command cross-compiles for every laptop.
)

// Format describes what a database file holds.
type Format struct {
	Version int
	Schema  string   // creates an empty database of that version
	Pragmas []string // applied first, as "name(value)"
}

// Open opens or creates a database on one connection. Every commit is synced to disk.
func Open(path string, format Format) (*sql.DB, error) {
	// As a URL, so that a ? or # in the path stays part of it.
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	location.RawQuery = url.Values{"_pragma": append(format.Pragmas, "synchronous(FULL)"), "_txlock": {"immediate"}}.Encode()
	db, err := sql.Open("sqlite", location.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := ensureFormat(db, format); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("%s cannot be opened: %w", path, err)
	}
	return db, nil
}

// NewerFormat reports a file from a later release, which is left untouched.
type NewerFormat struct{ Found, Known int }

func (e NewerFormat) Error() string {
	return fmt.Sprintf("it is in format %d, and this lab reads up to %d", e.Found, e.Known)
}

func ensureFormat(db *sql.DB, format Format) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	var version int
	if err := tx.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	switch {
	case version > format.Version:
		return NewerFormat{version, format.Version}
	case version == format.Version:
		return nil
	}
	if _, err := tx.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", format.Schema, format.Version)); err != nil {
		return err
	}
	return tx.Commit()
}
