// Package store keeps the built-in broker's queues in SQLite. docs/formats.md describes the file.
package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/queue"
	"acklab/internal/platform/sqlite"
)

// What changes with each delivery comes before the body, on the row's first page.
const schema = `
CREATE TABLE messages (
	id INTEGER PRIMARY KEY, state TEXT NOT NULL, failures INTEGER NOT NULL, due INTEGER NOT NULL,
	queue TEXT NOT NULL, priority INTEGER NOT NULL, sent INTEGER NOT NULL, expires INTEGER NOT NULL,
	origin_queue TEXT NOT NULL, origin_id INTEGER NOT NULL, headers BLOB, body BLOB);
CREATE TABLE queues (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE policies (namespace TEXT, scenario TEXT, overrides TEXT NOT NULL, ` +
	`PRIMARY KEY (namespace, scenario)) WITHOUT ROWID;
CREATE TABLE starts (count INTEGER NOT NULL);
INSERT INTO starts VALUES (0)`

// Version 1 named a policy's scope by two words, empty for any, of one fixed pattern.
const scopesAsPatterns = `
CREATE TABLE scoped (scope TEXT PRIMARY KEY, overrides TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO scoped SELECT
	'lab.' || iif(namespace = '', '*', namespace) || '.' || iif(scenario = '', '*', scenario) ` +
	`|| '.orders', overrides FROM policies;
DROP TABLE policies;
ALTER TABLE scoped RENAME TO policies`

// A queue with a topic is a durable subscription to it.
const subscriptions = `ALTER TABLE queues ADD COLUMN topic TEXT NOT NULL DEFAULT ''`

// idsPerStart gives each start its own range, so that no ID is reused though none is recorded.
const idsPerStart = 1_000_000_000_000

// Store is one open database, which no other process can open meanwhile.
type Store struct {
	db                     *sql.DB
	insert, update, remove *sql.Stmt
	// on the database's one connection; an sql.Tx would start a goroutine, and parse these anew, for each step
	begin, commit *sql.Stmt
}

// lockWait outlasts a crashed broker, which holds the file until the system has freed all its memory.
var lockWait = 30 * time.Second

// Open opens or creates the database, and returns what it holds.
func Open(path string) (*Store, queue.Snapshot, error) {
	const contents = "messages and policies"
	db, err := sqlite.Open(path, sqlite.Format{
		Migrations: []string{schema, scopesAsPatterns, subscriptions}, Pragmas: []string{"locking_mode(EXCLUSIVE)"},
		Wait: lockWait,
	})
	if err != nil {
		return nil, queue.Snapshot{}, sqlite.Explain(path, contents, err)
	}
	s := &Store{db: db}
	snapshot, err := s.start()
	if err != nil {
		return nil, snapshot, errors.Join(sqlite.Explain(path, contents, err), db.Close())
	}
	return s, snapshot, nil
}

func (s *Store) start() (snapshot queue.Snapshot, err error) {
	prepare := func(query string) *sql.Stmt {
		statement, prepareErr := s.db.Prepare(query)
		err = cmp.Or(err, prepareErr)
		return statement
	}
	_, err = s.db.Exec("PRAGMA journal_mode = WAL")
	s.insert = prepare("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
	s.update = prepare("UPDATE messages SET state = ?, failures = ?, due = ? WHERE id = ?")
	s.remove = prepare("DELETE FROM messages WHERE id = ?")
	s.begin, s.commit = prepare("BEGIN IMMEDIATE"), prepare("COMMIT")
	if err != nil {
		return snapshot, err
	}
	if snapshot, err = s.load(); err != nil {
		return snapshot, err
	}
	if _, err = s.db.Exec("UPDATE starts SET count = count + 1"); err != nil {
		return snapshot, err
	}
	err = s.db.QueryRow("SELECT count * ? + 1 FROM starts", int64(idsPerStart)).Scan(&snapshot.NextID)
	return snapshot, err
}

func (s *Store) load() (queue.Snapshot, error) {
	snapshot := queue.Snapshot{Topics: map[string]string{}, Overrides: map[policy.Scope]policy.Overrides{}}
	err := errors.Join(
		s.each("SELECT name, topic FROM queues", func(rows *sql.Rows) error {
			var name, topic string
			err := rows.Scan(&name, &topic)
			snapshot.Queues = append(snapshot.Queues, name)
			if topic != "" {
				snapshot.Topics[name] = topic
			}
			return err
		}),
		s.each("SELECT scope, overrides FROM policies", func(rows *sql.Rows) error {
			var scope policy.Scope
			var encoded []byte
			var overrides policy.Overrides
			if err := rows.Scan(&scope, &encoded); err != nil {
				return err
			}
			err := json.Unmarshal(encoded, &overrides)
			snapshot.Overrides[scope] = overrides
			return err
		}),
		s.each("SELECT * FROM messages ORDER BY id", func(rows *sql.Rows) error {
			m, err := scanMessage(rows)
			snapshot.Messages = append(snapshot.Messages, m)
			return err
		}))
	return snapshot, err
}

func (s *Store) each(query string, visit func(*sql.Rows) error) error {
	rows, err := s.db.Query(query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func scanMessage(rows *sql.Rows) (*queue.Message, error) {
	m := &queue.Message{Content: queue.Content{Persistent: true}}
	var due, sent, expires int64
	var headers []byte
	err := rows.Scan(&m.ID, &m.State, &m.Failures, &due, &m.Queue, &m.Priority, &sent, &expires, &m.From, &m.OriginID,
		&headers, &m.Body)
	m.Due, m.Sent, m.Expires = fromMillis(due), fromMillis(sent), fromMillis(expires)
	if len(headers) > 0 {
		m.Headers = strings.Split(string(headers), headerSeparator)
	}
	return m, err
}

// headerSeparator is the one byte that a STOMP header cannot hold.
const headerSeparator = "\x00"

// toMillis rounds up, so that a restart brings nothing early.
func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Add(time.Millisecond - 1).UnixMilli()
}

func fromMillis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms)
}

// Write makes the writes durable, all or none, with one sync.
func (s *Store) Write(w queue.Writes) error {
	if w.Empty() {
		return nil
	}
	_, err := s.begin.Exec()
	if err == nil {
		err = s.writeMessages(w)
	}
	if err == nil {
		err = s.writeSettings(w)
	}
	if err == nil {
		_, err = s.commit.Exec()
	}
	if err != nil {
		_, _ = s.db.Exec("ROLLBACK") // SQLite may have done that by itself.
	}
	return err
}

func (s *Store) writeMessages(w queue.Writes) error {
	// In order of ID, so that rows are appended and pages stay full.
	slices.SortFunc(w.Added, func(a, b *queue.Message) int { return cmp.Compare(a.ID, b.ID) })
	for _, m := range w.Added {
		if _, err := s.insert.Exec(m.ID, string(m.State), m.Failures, toMillis(m.Due), m.Queue, m.Priority,
			m.Sent.UnixMilli(),
			toMillis(m.Expires), m.From, m.OriginID, []byte(strings.Join(m.Headers, headerSeparator)), m.Body); err != nil {
			return err
		}
	}
	for _, m := range w.Changed {
		if _, err := s.update.Exec(string(m.State), m.Failures, toMillis(m.Due), m.ID); err != nil {
			return err
		}
	}
	for _, id := range w.Removed {
		if _, err := s.remove.Exec(id); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) writeSettings(w queue.Writes) error {
	for name, exists := range w.Queues {
		query := "DELETE FROM queues WHERE name = ?1"
		if exists {
			query = "INSERT OR REPLACE INTO queues VALUES (?1, ?2)"
		}
		if _, err := s.db.Exec(query, name, w.Topics[name]); err != nil {
			return err
		}
	}
	for scope, overrides := range w.Overrides {
		query := "INSERT OR REPLACE INTO policies VALUES (?1, ?2)"
		if overrides == (policy.Overrides{}) {
			query = "DELETE FROM policies WHERE scope = ?1"
		}
		encoded, _ := json.Marshal(overrides)
		if _, err := s.db.Exec(query, string(scope), string(encoded)); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the use of the database.
func (s *Store) Close() error { return s.db.Close() }
