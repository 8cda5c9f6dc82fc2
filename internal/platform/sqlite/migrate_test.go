package sqlite

import (
	"bufio"
	"bytes"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	driver "modernc.org/sqlite"
)

const (
	create = `CREATE TABLE notes (n, padding);
		WITH RECURSIVE upto(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM upto WHERE i < 500) ` +
		`INSERT INTO notes SELECT 1, zeroblob(1000) FROM upto`
	increment = "UPDATE notes SET n = n + 1" // shows how often it ran

	versionOne = "version=1 sum=500 tables=1"
	versionTwo = "version=2 sum=1000 tables=1"
)

// TestMain doubles as a child process that opens a database, and waits for its stdin to close at each pause().
func TestMain(m *testing.M) {
	path := os.Getenv("MIGRATE_PATH")
	if path == "" {
		os.Exit(m.Run())
	}
	driver.MustRegisterScalarFunction("pause", 0,
		func(*driver.FunctionContext, []sqldriver.Value) (sqldriver.Value, error) {
			fmt.Println("paused")
			return io.Copy(io.Discard, os.Stdin)
		})
	format := formatOf(create, os.Getenv("MIGRATE_SQL"))
	format.Pragmas = []string{"cache_size(5)"} // so that uncommitted pages reach the disk
	db, err := Open(path, format)
	if err != nil || db.Close() != nil {
		panic(err)
	}
}

func formatOf(migrations ...string) Format { return Format{Migrations: migrations, Wait: time.Minute} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inEachMode runs a test on a file in version 1, with each kind of log.
func inEachMode(t *testing.T, test func(t *testing.T, path, log string)) {
	for mode, suffix := range map[string]string{"WAL": "-wal", "DELETE": "-journal"} {
		t.Run(mode, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "notes.db")
			db, err := Open(path, formatOf(create))
			must(t, err)
			_, err = db.Exec("PRAGMA journal_mode = " + mode)
			must(t, errors.Join(err, db.Close()))
			test(t, path, path+suffix)
		})
	}
}

func opensAs(t *testing.T, want, path string, migrations ...string) {
	t.Helper()
	db, err := Open(path, formatOf(migrations...))
	must(t, err)
	defer db.Close()
	var got string
	must(t, db.QueryRow(`SELECT format('version=%d sum=%d tables=%d', user_version,
		(SELECT sum(n) FROM notes), (SELECT count(*) FROM sqlite_schema)) FROM pragma_user_version`).Scan(&got))
	if got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

// pausedIn starts a process, and returns once it is inside the transaction of a second migration.
func pausedIn(t *testing.T, path, migration string) (child *exec.Cmd, resume io.Closer) {
	child = exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), "MIGRATE_PATH="+path, "MIGRATE_SQL="+migration+"; SELECT pause()")
	child.Stderr = os.Stderr
	resume, err := child.StdinPipe()
	must(t, err)
	out, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	must(t, err)
	return child, resume
}

func TestANewFileRunsEveryMigrationOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.db")
	opensAs(t, versionTwo, path, create, increment)
	opensAs(t, versionTwo, path, create, increment)
	opensAs(t, "version=4 sum=2000 tables=1", path, create, increment, increment, increment)
}

func TestTwoProcessesMigrateOnce(t *testing.T) {
	inEachMode(t, func(t *testing.T, path, _ string) {
		// The halves of Open, so that the other process is sure to come between them.
		format := formatOf(create, increment)
		version, err := inspect(path, format)
		must(t, err)
		db, err := connect(path, "rw", format)
		must(t, err)
		child, resume := pausedIn(t, path, increment)
		must(t, resume.Close())
		must(t, errors.Join(migrate(db, version, format.Migrations), db.Close(), child.Wait()))
		opensAs(t, versionTwo, path, create, increment)
	})
}

func TestManyOpeningsAtOnceMigrateOnce(t *testing.T) {
	inEachMode(t, func(t *testing.T, path, _ string) {
		outcomes := make(chan error, 8)
		for range cap(outcomes) {
			go func() {
				db, err := Open(path, formatOf(create, increment))
				if err == nil {
					err = db.Close()
				}
				outcomes <- err
			}()
		}
		for range cap(outcomes) {
			must(t, <-outcomes)
		}
		opensAs(t, versionTwo, path, create, increment)
	})
}

func TestAKilledMigrationLeavesTheOldVersionWhole(t *testing.T) {
	inEachMode(t, func(t *testing.T, path, log string) {
		child, _ := pausedIn(t, path, increment+"; CREATE TABLE copy AS SELECT * FROM notes")
		must(t, child.Process.Kill())
		if child.Wait() == nil || !hasContent(log) {
			t.Fatal("the process did not die with a half-written transaction")
		}
		opensAs(t, versionOne, path, create)
		opensAs(t, versionTwo, path, create, increment)
	})
}

func TestAFailingMigrationLeavesTheOldVersionWhole(t *testing.T) {
	inEachMode(t, func(t *testing.T, path, _ string) {
		_, err := Open(path, formatOf(create, increment+"; CREATE TABLE more (n); DROP TABLE missing"))
		if err == nil || !strings.Contains(err.Error(), "migrating to format 2") {
			t.Fatal(err)
		}
		opensAs(t, versionOne, path, create)
	})
}

func TestNewerAndDamagedFilesAreNotMigrated(t *testing.T) {
	const userVersion = 63 // the offset of its lowest byte in the file's header
	for complaint, spoil := range map[string]func([]byte) []byte{
		"format 3, and this lab reads up to 2": func(b []byte) []byte { b[userVersion] = 3; return b },
		"not one of the lab's databases":       func(b []byte) []byte { b[userVersion] = 0; return b },
		"cut short":                            func(b []byte) []byte { return b[:len(b)-1] },
		"empty":                                func([]byte) []byte { return nil },
		"is damaged":                           func(b []byte) []byte { clear(b[len(b)-pageSize:]); return b },
	} {
		inEachMode(t, func(t *testing.T, path, _ string) {
			before, err := os.ReadFile(path)
			must(t, err)
			before = spoil(before)
			must(t, os.WriteFile(path, before, 0o600))
			_, err = Open(path, formatOf(create, "CREATE TABLE more (n)"))
			if err == nil || !strings.Contains(Explain(path, "notes", err).Error(), complaint) {
				t.Errorf("want %q, got %v", complaint, err)
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
				t.Errorf("%s: the file changed", complaint)
			}
		})
	}
}
