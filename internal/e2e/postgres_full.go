//go:build full

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Postgres is one test's database, on a server that the package's tests share.
type Postgres struct {
	Address string // host:port
	Name    string
	LogFile string // the server's; a line begins with [database|application]

	t *testing.T
}

var (
	sharedPostgres = sync.OnceValues(startPostgres)
	databases      atomic.Int64
)

// NewPostgres makes an empty database.
func NewPostgres(t *testing.T) Postgres {
	t.Helper()
	db, err := sharedPostgres()
	Must(t, err)
	db.t = t
	name := fmt.Sprint("shop", databases.Add(1))
	db.Query("CREATE DATABASE " + name)
	db.Name = name
	return db
}

// URL names the database as it is reached at that address, which may be a proxy's.
func (p Postgres) URL(address string) string {
	return fmt.Sprintf("postgresql://shop@%s/%s", address, p.Name)
}

// Command is a shell command that prints the rows of a query, which must hold no single quote.
func (p Postgres) Command(query string) string {
	return fmt.Sprintf("%s -XAt %s -c '%s'", postgresProgram("psql"), p.URL(p.Address), query)
}

// Query runs SQL, and returns its rows as lines.
func (p Postgres) Query(sql string) string {
	p.t.Helper()
	rows, err := p.query(sql)
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", sql, err, rows)
	}
	return rows
}

func (p Postgres) query(sql string) (string, error) {
	url := p.URL(p.Address) + "?application_name=test"
	out, err := exec.Command(postgresProgram("psql"), "-XAt", url, "-c", sql).CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// postgresProgram looks where Debian keeps them, and leaves the rest to the PATH.
func postgresProgram(name string) string {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); len(found) > 0 {
		return found[len(found)-1]
	}
	return name
}

// unprivileged is a command that ends with the thread that starts it. PostgreSQL refuses to run as root.
func unprivileged(dir, program string, args ...string) *exec.Cmd {
	options := []string{"--pdeathsig=QUIT"}
	if os.Geteuid() == 0 {
		options = append(options, "--reuid=nobody", "--regid=nogroup", "--clear-groups")
	}
	cmd := exec.Command("setpriv", slices.Concat(options, []string{postgresProgram(program)}, args)...)
	cmd.Dir = dir
	return cmd
}

func startPostgres() (Postgres, error) {
	dir, err := os.MkdirTemp("", "acklab-postgres-")
	if err != nil {
		return Postgres{}, err
	}
	stop := func() {}
	AtExit(func() {
		stop()
		_ = os.RemoveAll(dir)
	})
	if os.Geteuid() == 0 {
		if out, err := exec.Command("chown", "nobody", dir).CombinedOutput(); err != nil {
			return Postgres{}, fmt.Errorf("chown: %w: %s", err, out)
		}
	}
	if out, err := unprivileged(dir, "initdb", "--no-sync", "--auth=trust", "--username=shop", "--locale=C",
		"--encoding=UTF8", "data").CombinedOutput(); err != nil {
		return Postgres{}, fmt.Errorf("initdb, of Debian's postgresql: %w: %s", err, out)
	}
	port, err := FreePort()
	if err != nil {
		return Postgres{}, err
	}
	db := Postgres{Address: "127.0.0.1:" + port, Name: "postgres", LogFile: filepath.Join(dir, "log")}
	log, err := os.Create(db.LogFile)
	if err != nil {
		return Postgres{}, err
	}
	defer log.Close()
	server := unprivileged(dir, "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F",
		"--log_line_prefix=[%d|%a] ")
	server.Stderr = log
	started, ended := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer close(ended)
		started <- server.Start()
		_ = server.Wait()
	}()
	if err := <-started; err != nil {
		return Postgres{}, err
	}
	stop = func() {
		_ = server.Process.Signal(os.Interrupt)
		<-ended
	}
	return db, db.awaitReady(ended)
}

func (p Postgres) awaitReady(ended <-chan struct{}) error {
	for deadline := time.After(Patience); ; {
		if _, err := p.query("SELECT 1"); err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
		}
		said, err := os.ReadFile(p.LogFile)
		return errors.Join(fmt.Errorf("PostgreSQL did not start:\n%s", said), err)
	}
}
