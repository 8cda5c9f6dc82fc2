// Package ledger is the database of the s09 and ordering workers: the effects of their work, and the keys that they
// have seen.
package ledger

import (
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"acklab/internal/home"
	"acklab/internal/platform/sqlite"
	"acklab/internal/shop/order"
)

const schema = `
CREATE TABLE effects (number INTEGER PRIMARY KEY, business_id TEXT NOT NULL, name TEXT NOT NULL, ` +
	`message_id TEXT NOT NULL, at INTEGER NOT NULL);
CREATE TABLE seen (key TEXT PRIMARY KEY) WITHOUT ROWID`

const indexByBusinessID = `CREATE INDEX effects_by_business_id ON effects (business_id)`

// Entry is one effect: a customer charged for an order.
type Entry struct {
	BusinessID, Name, MessageID string
}

// Ledger is one namespace's database. Several processes may use it at once.
type Ledger struct {
	db   *sql.DB
	path string
}

func (l *Ledger) explain(err error) error {
	return sqlite.Explain(l.path, "effects and seen keys", err)
}

func path(h home.Home, namespace order.Namespace) string {
	return filepath.Join(h.NamespaceDir(string(namespace)), "ledger.db")
}

// Open opens or creates the namespace's ledger.
func Open(h home.Home, namespace order.Namespace) (*Ledger, error) {
	if err := home.MakeDir(h.NamespaceDir(string(namespace))); err != nil {
		return nil, err
	}
	l := &Ledger{path: path(h, namespace)}
	var err error
	if l.db, err = sqlite.Open(l.path,
		sqlite.Format{Migrations: []string{schema, indexByBusinessID}, Wait: time.Minute}); err != nil {
		return nil, l.explain(err)
	}
	return l, nil
}

// Apply records an effect unless its key has been seen; "" is no key. The key and
// the effect are one transaction, so that no crash can leave one without the other.
func (l *Ledger) Apply(entry Entry, key string) (applied bool, err error) {
	defer func() { err = l.explain(err) }()
	tx, err := l.db.Begin()
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Rollback() }()
	if key != "" {
		result, err := tx.Exec("INSERT OR IGNORE INTO seen VALUES (?)", key)
		if err != nil {
			return false, err
		}
		if fresh, err := result.RowsAffected(); fresh == 0 {
			return false, err
		}
	}
	if _, err := tx.Exec("INSERT INTO effects VALUES (NULL, ?, ?, ?, ?)",
		entry.BusinessID, entry.Name, entry.MessageID, time.Now().UnixMilli()); err != nil {
		return false, err
	}
	return true, tx.Commit()
}

// LastApplied is the sequence number of the order's event that took effect last; 0 for none.
func (l *Ledger) LastApplied(orderID string) (sequence int, err error) {
	latest := 0
	for _, e := range order.EventsOf(orderID) {
		var number int
		if err := l.db.QueryRow("SELECT coalesce(max(number), 0) FROM effects WHERE business_id = ?", e.BusinessID()).
			Scan(&number); err != nil {
			return 0, l.explain(err)
		}
		if number > latest {
			latest, sequence = number, e.Sequence
		}
	}
	return sequence, nil
}

// Close ends the use of the ledger.
func (l *Ledger) Close() error { return l.db.Close() }

// Read returns a namespace's effects, oldest first. It creates no ledger.
func Read(h home.Home, namespace order.Namespace) (entries []Entry, err error) {
	err = Each(h, namespace, 0, func(_ int, entry Entry) { entries = append(entries, entry) })
	return entries, err
}

// Each visits the effects whose numbers come after the given one, oldest first. It creates no ledger.
func Each(h home.Home, namespace order.Namespace, after int, visit func(number int, entry Entry)) (err error) {
	if _, err := os.Stat(path(h, namespace)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	l, err := Open(h, namespace)
	if err != nil {
		return err
	}
	defer l.Close()
	defer func() { err = l.explain(err) }()
	rows, err := l.db.Query("SELECT number, business_id, name, message_id FROM effects WHERE number > ? ORDER BY number",
		after)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var entry Entry
		if err := rows.Scan(&after, &entry.BusinessID, &entry.Name, &entry.MessageID); err != nil {
			return err
		}
		visit(after, entry)
	}
	return rows.Err()
}

// ByBusinessID counts each order's effects.
func ByBusinessID(entries []Entry) map[string]int {
	counts := map[string]int{}
	for _, entry := range entries {
		counts[entry.BusinessID]++
	}
	return counts
}
