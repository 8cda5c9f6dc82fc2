// Package outbox is the shop as a producer: its database of orders, the ways to place one, and the relay.
package outbox

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/messaging"
	"acklab/internal/platform/sqlite"
	"acklab/internal/shop/order"
)

const schema = `
CREATE TABLE orders (number INTEGER PRIMARY KEY, business_id TEXT NOT NULL UNIQUE, ` +
	`name TEXT NOT NULL, saved_at INTEGER NOT NULL);
CREATE TABLE outbox (number INTEGER PRIMARY KEY REFERENCES orders, headers TEXT NOT NULL, ` +
	`body BLOB NOT NULL, sent_at INTEGER)`

// Status is what the outbox holds of an order.
type Status string

// The statuses.
const (
	None    Status = "none" // the order has no outbox row
	Waiting Status = "waiting"
	Sent    Status = "sent" // by a relay's word, which may be wrong
)

// Saved is an order in the database.
type Saved struct {
	event.Subject
	Outbox  Status
	Changed time.Time // when it was saved or, later, marked
}

// Row is a message in the outbox.
type Row struct {
	messaging.Content
	number int64
}

// Store is one namespace's database. Several processes may use it at once.
type Store struct {
	db   *sql.DB
	path string
}

func (s *Store) explain(err error) error { return sqlite.Explain(s.path, "orders and outbox", err) }

func path(h home.Home, namespace order.Namespace) string {
	return filepath.Join(h.NamespaceDir(string(namespace)), "shop.db")
}

// Open opens or creates the namespace's database.
func Open(h home.Home, namespace order.Namespace) (*Store, error) {
	if err := home.MakeDir(h.NamespaceDir(string(namespace))); err != nil {
		return nil, err
	}
	s := &Store{path: path(h, namespace)}
	var err error
	if s.db, err = sqlite.Open(s.path, sqlite.Format{Migrations: []string{schema}, Wait: time.Minute}); err != nil {
		return nil, s.explain(err)
	}
	return s, nil
}

// Close ends the use of the database.
func (s *Store) Close() error { return s.db.Close() }

func alreadySaved(businessID string) error {
	return fmt.Errorf("The shop already has the order %s. "+
		"Give another --id, or start afresh with `lab clear --force` in this namespace.", event.Quote(businessID))
}

// save commits an order, together with whatever alongside writes.
func (s *Store) save(o event.Subject, alongside func(tx *sql.Tx, number int64) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return s.explain(err)
	}
	defer func() { _ = tx.Rollback() }()
	var number int64
	err = tx.QueryRow("INSERT OR IGNORE INTO orders VALUES (NULL, ?, ?, ?) RETURNING number",
		o.BusinessID, o.Order, time.Now().UnixMicro()).Scan(&number)
	if errors.Is(err, sql.ErrNoRows) {
		return alreadySaved(o.BusinessID)
	}
	if err == nil && alongside != nil {
		err = alongside(tx, number)
	}
	if err == nil {
		err = tx.Commit()
	}
	return s.explain(err)
}

func insertRow(tx *sql.Tx, row Row) error {
	headers, _ := json.Marshal(row.Headers)
	_, err := tx.Exec("INSERT INTO outbox VALUES (?, ?, ?, NULL)", row.number, string(headers), row.Body)
	return err
}

func (s *Store) waiting() (all []Row, err error) {
	err = s.eachRow("SELECT number, headers, body FROM outbox WHERE sent_at IS NULL ORDER BY number",
		func(rows *sql.Rows) error {
			var row Row
			var headers []byte
			if err := rows.Scan(&row.number, &headers, &row.Body); err != nil {
				return err
			}
			err := json.Unmarshal(headers, &row.Headers)
			all = append(all, row)
			return err
		})
	return all, err
}

func (s *Store) markSent(row Row) error {
	_, err := s.db.Exec("UPDATE outbox SET sent_at = ? WHERE number = ? AND sent_at IS NULL",
		time.Now().UnixMicro(), row.number)
	return s.explain(err)
}

func (s *Store) orders() (all []Saved, err error) {
	err = s.eachOrder(func(o Saved) { all = append(all, o) })
	return all, err
}

func (s *Store) eachOrder(visit func(Saved)) error {
	const joined = `SELECT business_id, name, coalesce(sent_at, saved_at), outbox.number IS NOT NULL, sent_at IS NOT NULL
		FROM orders LEFT JOIN outbox USING (number) ORDER BY number`
	return s.eachRow(joined, func(rows *sql.Rows) error {
		o := Saved{Outbox: None}
		var changed int64
		var hasRow, marked bool
		if err := rows.Scan(&o.BusinessID, &o.Order, &changed, &hasRow, &marked); err != nil {
			return err
		}
		o.Changed = time.UnixMicro(changed)
		if marked {
			o.Outbox = Sent
		} else if hasRow {
			o.Outbox = Waiting
		}
		visit(o)
		return nil
	})
}

func (s *Store) eachRow(statement string, scan func(*sql.Rows) error) error {
	rows, err := s.db.Query(statement)
	if err != nil {
		return s.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return s.explain(err)
		}
	}
	return s.explain(rows.Err())
}

// Each visits a namespace's orders, oldest first. It creates no database.
func Each(h home.Home, namespace order.Namespace, visit func(Saved)) error {
	if _, err := os.Stat(path(h, namespace)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	s, err := Open(h, namespace)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.eachOrder(visit)
}

// Read returns all that Each would visit.
func Read(h home.Home, namespace order.Namespace) (all []Saved, err error) {
	err = Each(h, namespace, func(o Saved) { all = append(all, o) })
	return all, err
}

// Summarise counts the orders.
func Summarise(orders []Saved) event.OutboxSummary {
	summary := event.OutboxSummary{Saved: len(orders)}
	for _, o := range orders {
		if o.Outbox == Waiting {
			summary.Waiting++
		}
	}
	return summary
}
