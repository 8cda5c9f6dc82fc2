package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// postgres is a throwaway server on the loopback interface.
type postgres struct {
	env  []string // PGHOST, PGPORT and the like
	port string
	stop func() error
}

// startPostgres has pg_virtualenv keep a server for as long as a shell's stdin is open.
func startPostgres() (postgres, error) {
	const ready = "ready"
	cmd := exec.Command("pg_virtualenv", "-t", "-o", "ssl=off", "sh", "-c", "env; echo "+ready+"; cat")
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return postgres{}, fmt.Errorf("it needs Debian's postgresql: %w", err)
	}
	db := postgres{stop: func() error {
		_ = in.Close()
		_, _ = io.Copy(io.Discard, out)
		return cmd.Wait()
	}}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		switch name, value, _ := strings.Cut(lines.Text(), "="); name {
		case ready:
			db.env = append(db.env, "PGHOST=127.0.0.1")
			return db, nil
		case "PGPORT":
			db.port = value
			fallthrough
		case "PGUSER", "PGPASSWORD", "PGDATABASE":
			db.env = append(db.env, lines.Text())
		}
	}
	return postgres{}, errors.Join(errors.New("PostgreSQL did not start"), db.stop())
}

// empty drops all tables, and then runs psql with those arguments.
func (p postgres) empty(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "psql", "-X", "-v", "ON_ERROR_STOP=1",
		"-c", "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
	cmd.Args, cmd.Env = append(cmd.Args, args...), append(os.Environ(), p.env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("psql: %w: %s", err, out)
	}
	return nil
}
