package store

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"acklab/internal/broker/queue"
	"acklab/internal/platform/sqlite"
)

func TestEarlierVersionsOpenWholeAndTakeSubscriptions(t *testing.T) {
	for version, setPolicy := range map[int]string{
		1: `INSERT INTO policies VALUES ('n', '', '{"discard":true}')`,
		2: `INSERT INTO policies VALUES ('lab.n.*.orders', '{"discard":true}')`,
	} {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "db")
			old, err := sqlite.Open(path, sqlite.Format{Migrations: []string{schema, scopesAsPatterns}[:version]})
			check(t, err)
			_, err = old.Exec(setPolicy + `; INSERT INTO queues VALUES ('q');
				INSERT INTO messages VALUES (1, 'ready', 2, 0, 'q', 4, 5, 0, '', 0, NULL, 'body')`)
			check(t, err)
			check(t, old.Close())

			s, _ := open(t, path)
			check(t, s.Write(queue.Writes{Queues: map[string]bool{"sub": true}, Topics: map[string]string{"sub": "news"}}))
			check(t, s.Close())
			_, got := open(t, path)
			if !slices.Equal(got.Queues, []string{"q", "sub"}) || len(got.Topics) != 1 || got.Topics["sub"] != "news" ||
				!*got.Overrides["lab.n.*.orders"].Discard || string(got.Messages[0].Body) != "body" ||
				got.Messages[0].Failures != 2 {
				t.Fatalf("got %+v", got)
			}
		})
	}
}
