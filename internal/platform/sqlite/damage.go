package sqlite

import (
	"errors"
	"fmt"
	"os"
	"strings"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const pageSize = 4096

// NewerFormat reports a file from a later release, which is left untouched.
type NewerFormat struct{ Found, Known int }

func (e NewerFormat) Error() string {
	return fmt.Sprintf("it is in format %d, and this lab reads up to %d", e.Found, e.Known)
}

type damage string

func (d damage) Error() string { return string(d) }

// inspect checks a file before anything writes to it, and returns its version.
func inspect(path string, format Format) (int, error) {
	// SQLite takes an empty file for a new one, and fills half a page with zeros.
	switch info, err := os.Stat(path); {
	case err != nil:
		return 0, err
	case info.Size() == 0:
		return 0, damage("it is empty")
	case info.Size()%pageSize != 0:
		return 0, damage("it is cut short, or is no database")
	}
	mode := "rw" // to undo the transaction of a writer that died
	if hasContent(path + "-wal") {
		mode = "ro" // or closing would merge that log into a damaged file
	}
	db, err := connect(path, mode, Format{Wait: format.Wait})
	if err != nil {
		return 0, err
	}
	defer db.Close()
	var version int
	switch err := db.QueryRow("PRAGMA user_version").Scan(&version); {
	case err != nil:
		return 0, err
	case version > len(format.Migrations):
		return 0, NewerFormat{version, len(format.Migrations)}
	case version < 1:
		return 0, damage("it is not one of the lab's databases")
	}
	var verdict string
	if err := db.QueryRow("PRAGMA quick_check(1)").Scan(&verdict); err != nil || verdict == "ok" {
		return version, err
	}
	return 0, damage(strings.Join(strings.Fields(verdict), " "))
}

// Explain names the file in one of its errors, and says what can be done. contents is what starting afresh would lose.
func Explain(path, contents string, err error) error {
	if err == nil {
		return nil
	}
	var code int
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		code = failure.Code() & 0xff // without its extension
	}
	_, damaged := errors.AsType[damage](err)
	_, newer := errors.AsType[NewerFormat](err)
	switch {
	case damaged || code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB:
		return fmt.Errorf("%s is damaged (%w), and was left untouched. Put a copy back; or, to start afresh without its %s, "+
			"move it away, with any -wal or -journal file beside it.", path, err, contents)
	case newer:
		return fmt.Errorf("%s cannot be opened: %w. Use the newer lab that wrote it, or set LAB_HOME to another folder.",
			path, err)
	case code == codes.SQLITE_BUSY:
		return fmt.Errorf("%s is in use by another program (%w). End that program, then try again.", path, err)
	default:
		return fmt.Errorf("%s cannot be used (%w). Check its permissions, and the disk's free space.", path, err)
	}
}
