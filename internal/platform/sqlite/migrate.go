package sqlite

import (
	"database/sql"
	"fmt"
)

// migrate takes a database from version to the latest in one transaction, so that a crash leaves it as it was.
func migrate(db *sql.DB, version int, migrations []string) error {
	if version == len(migrations) {
		return nil
	}
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	// Read again under the write lock, because another process may have migrated meanwhile.
	if err := tx.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version > len(migrations) {
		return NewerFormat{version, len(migrations)}
	}
	for ; version < len(migrations); version++ {
		if _, err := tx.Exec(migrations[version]); err != nil {
			return fmt.Errorf("migrating to format %d: %w", version+1, err)
		}
	}
	if _, err := tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", version)); err != nil {
		return err
	}
	return tx.Commit()
}
