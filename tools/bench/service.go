package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acklab/internal/driver"
	"acklab/internal/host/sandbox"
)

const (
	pythonServices = "internal/e2e/testdata/services/"
	springExample  = "examples/spring-invoices/"
)

// measurePythonService times all trials on a right service with a linked PostgreSQL.
func measurePythonService(ctx context.Context, r *rig) (rows []row, err error) {
	db, err := startPostgres()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.stop()) }()
	taken, err := r.sample(func(engine string) (float64, error) { return r.timePythonService(ctx, db, engine) })
	return []row{{name: "all trials, Python and PostgreSQL", unit: "s", byEngine: taken, target: bothAtMost(30)}}, err
}

// measureRabbitService is the same on a RabbitMQ that the check starts, and restarts.
func measureRabbitService(ctx context.Context, r *rig) (rows []row, err error) {
	rabbit := driver.With(driver.AMQP091)
	if err := rabbit.Find(); err != nil {
		return nil, err
	}
	db, err := startPostgres()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.stop()) }()
	var taken series
	for range r.samples {
		seconds, err := r.timePythonService(ctx, db, rabbit.Name)
		if err != nil {
			return nil, err
		}
		taken = append(taken, seconds)
	}
	return []row{{name: "all trials, Python and PostgreSQL, on RabbitMQ", unit: "s", machine: taken}}, nil
}

func (r *rig) timePythonService(ctx context.Context, db postgres, engine string) (float64, error) {
	if err := db.empty(ctx, "-f", pythonServices+"schema.sql"); err != nil {
		return 0, err
	}
	return r.timeCheck(ctx, sandbox.Command{Env: append(db.env, "PYTHONDONTWRITEBYTECODE=1"), Args: []string{
		"check", "--promise", "once", "--engine", engine, "--link", "db=127.0.0.1:" + db.port,
		"--effects", "psql -XAtc 'SELECT order_id FROM effects'",
		"--env", "DATABASE_URL=postgresql://{LAB_DB_HOST}:{LAB_DB_PORT}",
		"--", "/usr/bin/python3", pythonServices + "marks.py", "one_transaction",
	}})
}

// measureSpringService times the example's own script, already built.
func measureSpringService(ctx context.Context, r *rig) (rows []row, err error) {
	build := exec.CommandContext(ctx, "mvn", "-B", "-q", "-f", springExample, "package")
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("the example does not build (%w):\n%s", err, out)
	}
	bin := filepath.Join(r.dir, "bin")
	if err := errors.Join(os.Mkdir(bin, 0o700), os.Link(r.binary, filepath.Join(bin, "lab"))); err != nil {
		return nil, err
	}
	db, err := startPostgres()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.stop()) }()
	script := sandbox.Command{
		Binary: springExample + "check.sh",
		Env:    slices.Concat(db.env, []string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")}),
	}
	var starts, checks series
	for range r.samples {
		if err := db.empty(ctx); err != nil {
			return nil, err
		}
		start, err := r.timeExampleStart(ctx, db)
		if err != nil {
			return nil, err
		}
		check, err := r.timeCheck(ctx, script)
		if err != nil {
			return nil, err
		}
		starts, checks = append(starts, start), append(checks, check)
	}
	return []row{
		{name: "the Spring example's own start", unit: "s", byEngine: map[string]series{artemis: starts}},
		{
			name: "all trials, the Spring example", unit: "s", byEngine: map[string]series{artemis: checks},
			target: artemisAtMost(14*starts.median() + 40),
		},
	}, nil
}

// timeCheck fails unless the check passes.
func (r *rig) timeCheck(ctx context.Context, command sandbox.Command) (float64, error) {
	box, err := sandbox.New(r.binary)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	result, err := box.Run(ctx, command)
	return time.Since(began).Seconds(), errors.Join(err, result.Err(), box.Close())
}

// timeExampleStart is from the launch of its JVM to Spring's word that it has started.
func (r *rig) timeExampleStart(ctx context.Context, db postgres) (seconds float64, err error) {
	defer func() { err = errors.Join(err, r.closeBrokers()) }()
	b, err := r.start(ctx, artemis)
	if err != nil {
		return 0, err
	}
	broker, err := b.box.Endpoint()
	if err != nil {
		return 0, err
	}
	waiting, started := context.WithCancel(ctx)
	defer started()
	began := time.Now()
	result, _ := b.box.Run(waiting, sandbox.Command{
		Binary: "java", Env: db.env,
		Args: []string{
			"-jar", springExample + "target/invoices.jar", "--spring.artemis.broker-url=tcp://" + broker.Host,
			"--spring.artemis.user=" + broker.User, "--spring.artemis.password=" + broker.Password,
			"--spring.datasource.url=jdbc:postgresql://127.0.0.1:${PGPORT}/${PGDATABASE}",
			"--spring.datasource.username=${PGUSER}", "--spring.datasource.password=${PGPASSWORD}",
		},
		Watch: func(line string) {
			if strings.Contains(line, "Started InvoicesApplication") {
				seconds = time.Since(began).Seconds()
				started()
			}
		},
	})
	if seconds == 0 {
		return 0, fmt.Errorf("the example did not start:\n%s\n%s", strings.Join(result.Lines, "\n"), result.Stderr)
	}
	return seconds, nil
}
