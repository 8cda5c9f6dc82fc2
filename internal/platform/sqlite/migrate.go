package sqlite

import (
	"database/sql"
	"fmt"
)

// migrate takes a database from version to the latest.
func migrate(db *sql.DB, version int, migrations []string) error {
	for ; version < len(migrations); version++ {
		if err := migrateFrom(db, version, migrations); err != nil {
			return fmt.Errorf("migrating to format %d: %w", version+1, err)
		}
	}
	return nil
}

// migrateFrom commits one migration together with its version, so that a crash leaves both or neither.
func migrateFrom(db *sql.DB, version int, migrations []string) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	// Read again under the write lock, because another process may have migrated meanwhile.
	var found int
	switch err := tx.QueryRow("PRAGMA user_version").Scan(&found); {
	case err != nil:
		return err
	case found > len(migrations):
		return NewerFormat{found, len(migrations)}
	case found > version:
		return nil
	}
	if _, err := tx.Exec(migrations[version]); err != nil {
		return err
	}
	if _, err := tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", version+1)); err != nil {
		return err
	}
	return tx.Commit()
}
