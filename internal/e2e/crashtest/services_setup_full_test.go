//go:build full

package crashtest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
)

// store is where a service's work takes effect.
type store int

const (
	inShop store = iota
	inPostgres
	inSQLite
)

// service is one of testdata/services, with the flags that fit the check to it.
type service struct {
	name  string // its file and function, as in "marks mark_first"
	store store
	flags string
	body  string

	startsRabbit bool // the check is to start its own, in place of using the shared one
}

// deployment is a service with a terminal and a database of its own.
type deployment struct {
	e2e.Lab
	db   e2e.Postgres
	args []string
}

const effectsQuery = "SELECT order_id FROM effects"

func (s service) deploy(t *testing.T, engine string) deployment {
	t.Helper()
	folder := filepath.Join(e2e.Root, "internal/e2e/testdata/services")
	schema, err := os.ReadFile(filepath.Join(folder, "schema.sql"))
	e2e.Must(t, err)
	port, err := e2e.FreePort()
	e2e.Must(t, err)
	d := deployment{
		Lab:  e2e.InNewHome(t, engine).With("PYTHONDONTWRITEBYTECODE=1", "HEALTH_PORT="+port),
		args: strings.Fields(s.flags),
	}
	if engine == e2e.RabbitMQ && !s.startsRabbit {
		d.args = append(d.args, e2e.OnRabbit(t).Flags()...)
	}
	switch s.store {
	case inShop:
	case inPostgres:
		d.db = e2e.NewPostgres(t)
		d.db.Query(string(schema))
		d.args = append(d.args, "--link", "db="+d.db.Address, "--effects", d.db.Command(effectsQuery),
			"--env", "DATABASE_URL="+d.db.URL("{LAB_DB_HOST}:{LAB_DB_PORT}"))
	case inSQLite:
		file := filepath.Join(t.TempDir(), "shop.db")
		e2e.Must(t, exec.Command("sqlite3", file, "BEGIN;"+string(schema)+"COMMIT;").Run())
		d.args = append(d.args, "--env", "DATABASE_URL="+file,
			"--effects", "sqlite3 -cmd '.timeout 5000' '"+file+"' '"+effectsQuery+"'")
	}
	if s.body != "" {
		d.args = append(d.args, "--body", e2e.WriteTemp(t, "order.json", s.body))
	}
	file, function, _ := strings.Cut(s.name, " ")
	d.args = append(d.args, "--", "/usr/bin/python3", filepath.Join(folder, file+".py"), function)
	return d
}

func (d deployment) start(flags ...string) e2e.Running {
	d.Helper()
	return d.Start("check --promise once --engine "+d.Engine, slices.Concat(flags, d.args)...)
}

// check takes flags with spaces between them.
func (d deployment) check(flags string) e2e.Outcome {
	d.Helper()
	return d.start(strings.Fields(flags)...).Finish()
}

func (s service) check(t *testing.T, flags string) e2e.Outcome {
	t.Helper()
	return s.deploy(t, "builtin").check(flags)
}
