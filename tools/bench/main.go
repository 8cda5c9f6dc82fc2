// Command bench measures both engines side by side, and lab beside Artemis's own client. It prints Markdown tables.
// Run it from the repository with `make bench`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"time"
)

// measurement is one choice for -only. It starts and ends the brokers that it needs.
type measurement struct {
	name      string
	take      func(context.Context, *rig) ([]row, error)
	onArtemis bool // it is skipped when -engines leaves Artemis out
}

var measurements = []measurement{
	{name: "fsync", take: measureFsync},
	{name: "start", take: measureStart},
	{name: "memory", take: measureMemory},
	{name: "rate", take: measureRate},
	{name: "trace", take: measureTrace},
	{name: "depth", take: measureDepth},
	{name: "history", take: measureHistory},
	{name: "transcripts", take: measureTranscripts},
	{name: "listings", take: measureListings},
	{name: "client", take: measureClient, onArtemis: true},
	{name: "produce", take: measureProduce, onArtemis: true},
	{name: "queue", take: measureQueue, onArtemis: true},
	{name: "deep-queue", take: measureDeepQueue},
	{name: "check", take: measureCheck, onArtemis: true},
	{name: "python-service", take: measurePythonService},
	{name: "rabbit-service", take: measureRabbitService},
	{name: "spring-service", take: measureSpringService, onArtemis: true},
	{name: "class", take: measureClass, onArtemis: true},
	{name: "grade", take: measureGrade},
}

// sizes say how much work each measurement does.
type sizes struct {
	samples       int           // behind each median
	idle          time.Duration // before memory is read
	warmUp        int           // messages
	batch         int           // messages in a one-worker sample
	shallow, deep int           // messages queued
	bulk          int           // messages from one producer
	letters       int           // on a queue that is browsed and replayed
	students      int
	handIns       int
}

var (
	fullSizes = sizes{
		samples: 5, idle: 5 * time.Second, warmUp: 16_000, batch: 1000, shallow: 10_000, deep: 100_000, bulk: 10_000,
		letters: 20_000, students: 200, handIns: 500,
	}
	quickSizes = sizes{
		samples: 1, idle: 200 * time.Millisecond, warmUp: 64, batch: 32, shallow: 100, deep: 1000, bulk: 200, letters: 200,
		students: 4, handIns: 5,
	}
)

func main() {
	if len(os.Args) > 2 && os.Args[1] == meterWord {
		os.Exit(runMeter(os.Args[2], os.Args[3:]))
	}
	only := flag.String("only", strings.Join(measurementNames(), ","), "the measurements to take")
	engines := flag.String("engines", builtin+","+artemis, "the engines to measure")
	quick := flag.Bool("quick", false, "use tiny sizes, to check that everything runs")
	samples := flag.Int("samples", 0, "samples behind each median, instead of the usual number")
	students := flag.Int("students", 0, "students in the class, instead of the usual number")
	letters := flag.Int("letters", 0, "letters on the queue, instead of the usual number; a deep one has ten times that")
	flag.Parse()

	r := &rig{sizes: fullSizes}
	if *quick {
		r.sizes = quickSizes
	}
	if *samples > 0 {
		r.samples = *samples
	}
	if *students > 0 {
		r.students = *students
	}
	if *letters > 0 {
		r.letters = max(*letters, tenants)
	}
	names, nameErr := choose("-only", *only, measurementNames())
	chosen, engineErr := choose("-engines", *engines, []string{builtin, artemis})
	if err := errors.Join(nameErr, engineErr); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	r.engines = chosen
	if err := run(r, names); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func measurementNames() (names []string) {
	for _, m := range measurements {
		names = append(names, m.name)
	}
	return names
}

// choose checks a comma-separated list, and returns it in the order of known.
func choose(option, list string, known []string) ([]string, error) {
	given := strings.Split(list, ",")
	for _, name := range given {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s has no %q. Choose from %s.", option, name, strings.Join(known, ","))
		}
	}
	return slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !slices.Contains(given, name) }), nil
}

func run(r *rig, names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "acklab-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := r.prepare(ctx, dir); err != nil {
		return err
	}
	var rows []row
	defer func() { // A late failure does not cost the figures before it.
		if len(rows) > 0 {
			fmt.Printf("%s\nMedians, with the range of the samples in brackets. %s/%s, %d CPUs, %s.\n",
				tables(rows), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
		}
	}()
	for _, m := range measurements {
		if !slices.Contains(names, m.name) || m.onArtemis && !slices.Contains(r.engines, artemis) {
			continue
		}
		began := time.Now()
		taken, err := m.take(ctx, r)
		if err = errors.Join(err, r.closeBrokers()); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		fmt.Fprintf(os.Stderr, "%s took %v\n", m.name, time.Since(began).Round(100*time.Millisecond))
		rows = append(rows, taken...)
	}
	return nil
}
