package guide

import (
	"context"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"acklab/internal/home"
	"acklab/internal/shop/order"
	"acklab/internal/teach/course"
	"acklab/internal/teach/progress"
	"acklab/internal/teach/record"
	"acklab/internal/teach/worksheet"
)

// tracker keeps the student's progress between polls, and reads it again only when a file has changed.
type tracker struct {
	home   home.Home
	prefix string
	course *course.Course

	mu        sync.Mutex
	stamp     uint64
	restUntil time.Time
	known     record.Record
	stations  map[*worksheet.Sheet]progress.Station // those asked for since the last reading
}

func (t *tracker) current(sheets ...*worksheet.Sheet) (record.Record, []progress.Station, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.refresh(); err != nil {
		return record.Record{}, nil, err
	}
	stations := make([]progress.Station, len(sheets))
	for i, sheet := range sheets {
		if _, kept := t.stations[sheet]; !kept {
			t.stations[sheet] = progress.Of(t.course, sheet, t.known)
		}
		stations[i] = t.stations[sheet]
	}
	return t.known, stations, nil
}

func (t *tracker) refresh() error {
	began, recording := time.Now(), record.Exists(t.home)
	if !recording && t.known.Student == nil && began.Before(t.restUntil) {
		return nil
	}
	if err := t.read(recording); err != nil {
		return err
	}
	// A busy worker changes the logs all the time. The record gets no rest, so that a page always reads what it wrote.
	t.restUntil = time.Now().Add(3 * time.Since(began))
	return nil
}

func (t *tracker) read(recording bool) error {
	stamp := stampOf(t.sources(recording))
	if t.stations != nil && stamp == t.stamp {
		return nil
	}
	known, err := progress.Known(t.home, t.prefix)
	if err != nil {
		return err
	}
	cleared := t.clearedRuns(known)
	if known.Student != nil && len(cleared) > 0 { // The record has just begun, and takes in what the pages showed.
		if err := record.Add(t.home, entriesOf(cleared)...); err != nil {
			return err
		}
	}
	known.Runs = append(known.Runs, cleared...)
	slices.SortStableFunc(known.Runs, func(a, b record.CommandRun) int { return a.At.Compare(b.At) })
	t.stamp, t.known, t.stations = stamp, known, map[*worksheet.Sheet]progress.Station{}
	return nil
}

// clearedRuns are the course's runs that were known from their logs alone, which a clean-up has since removed.
func (t *tracker) clearedRuns(now record.Record) (cleared []record.CommandRun) {
	if t.known.Student != nil {
		return nil
	}
	type identity struct {
		namespace string
		at        int64
	}
	present := map[identity]bool{}
	for _, run := range now.Runs {
		present[identity{run.Namespace, run.At.UnixNano()}] = true
	}
	namespaces := t.courseNamespaces()
	for _, run := range t.known.Runs {
		if !present[identity{run.Namespace, run.At.UnixNano()}] && slices.Contains(namespaces, run.Namespace) {
			cleared = append(cleared, run)
		}
	}
	return cleared
}

func entriesOf(runs []record.CommandRun) (entries []record.Entry) {
	for _, run := range runs {
		entries = append(entries, record.Entry{At: run.At, Run: &run})
	}
	return entries
}

func (t *tracker) courseNamespaces() []string {
	names := []string{"default"}
	for _, sheet := range t.course.Stations {
		for _, name := range sheet.Namespaces() {
			names = append(names, strings.ToLower(name))
		}
	}
	return names
}

const followEvery = 200 * time.Millisecond

// follow reads the course's logs as they are written, since a hidden page may not poll until after a clean-up.
func (t *tracker) follow(ctx context.Context) {
	paths := []string{t.home.Path(record.FileName)}
	for _, name := range t.courseNamespaces() {
		if namespace, err := order.NewNamespace(t.prefix, name); err == nil {
			paths = append(paths, t.home.NamespaceDir(string(namespace)))
		}
	}
	for seen := uint64(0); ctx.Err() == nil; {
		began := time.Now()
		if stamp := stampOf(paths); stamp != seen {
			seen = stamp
			t.mu.Lock()
			_ = t.read(record.Exists(t.home)) // A page's own reading reports the error.
			t.mu.Unlock()
		}
		time.Sleep(max(followEvery, 3*time.Since(began)))
	}
}

// sources are the files and folders that progress is read from.
func (t *tracker) sources(recording bool) (paths []string) {
	if recording {
		return []string{t.home.Path(record.FileName)}
	}
	names, _ := t.home.NamespaceNames() // progress.Known reports the error.
	for _, name := range names {
		if order.Namespace(name).Prefix() == t.prefix {
			paths = append(paths, t.home.NamespaceDir(name))
		}
	}
	return paths
}

// stampOf changes when any file under the paths does.
func stampOf(paths []string) uint64 {
	sum := fnv.New64a()
	for _, root := range paths {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			// Not the folder's own listing, which on Windows lags behind a file that is open.
			if info, err := os.Stat(path); err == nil {
				_, _ = fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
			}
			return nil
		})
	}
	return sum.Sum64()
}
