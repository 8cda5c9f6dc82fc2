package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/host/sandbox"
	"acklab/internal/messaging/wire"
)

// history collects figures by name, depth and engine, in the order in which they were first taken.
type history struct {
	*rig
	names   []string
	figures map[string]map[int]map[string]series
}

func (h *history) add(name string, depth int, engine string, value float64) {
	if h.figures[name] == nil {
		h.names, h.figures[name] = append(h.names, name), map[int]map[string]series{h.shallow: {}, h.deep: {}}
	}
	h.figures[name][depth][engine] = append(h.figures[name][depth][engine], value)
}

// measureHistory takes what must not grow with a namespace's orders. A peak varies little, so it gets one sample.
func measureHistory(ctx context.Context, r *rig) (rows []row, err error) {
	h := &history{rig: r, figures: map[string]map[int]map[string]series{}}
	brokers, err := r.startEach(ctx)
	if err != nil {
		return nil, err
	}
	for _, engine := range r.engines {
		for _, depth := range []int{r.shallow, r.deep} {
			if err := h.take(ctx, brokers[engine], engine, depth); err != nil {
				return nil, err
			}
		}
	}
	for _, name := range h.names {
		label, unit, _ := strings.Cut(name, "/")
		shallow, deep, growth := h.figures[name][r.shallow], h.figures[name][r.deep], map[string]series{}
		for engine := range deep {
			growth[engine] = series{deep[engine].median() / shallow[engine].median()}
		}
		bound := builtinAtMost(2)
		if len(growth) > 1 {
			bound = bothAtMost(2)
		} else if unit != "MiB" {
			bound = target{}
		}
		rows = append(rows, row{name: label + ", " + grouped(r.shallow) + " orders", unit: unit, byEngine: shallow},
			row{name: label + ", " + grouped(r.deep), unit: unit, byEngine: deep},
			row{name: "The one over the other", unit: "×", byEngine: growth, target: bound})
	}
	if b := brokers[builtin]; b != nil {
		named, err := h.produceNamed(ctx, b)
		return append(rows, named...), err
	}
	return rows, nil
}

func (b *broker) lab(ctx context.Context, namespace, line string) (cost, error) {
	return meter(ctx, b.box, append([]string{b.box.Binary, "--namespace", namespace}, strings.Fields(line)...))
}

func (h *history) take(ctx context.Context, b *broker, engine string, depth int) error {
	type job struct{ line, figure string }
	jobs := []job{
		{fmt.Sprint("s05 produce --count ", depth), ""},
		{"evidence --complete", "Peak memory of `evidence`, all pending/MiB"},
		{"s05 browse --body", "Peak memory of `browse --body`/MiB"},
	}
	if engine == builtin { // Finished orders are only in the logs, so the engine has no part in them.
		jobs = append(jobs, job{"s05 consume --drain --batch 1000", ""},
			job{"evidence --complete", "Peak memory of `evidence`, all done/MiB"})
	}
	for _, j := range jobs {
		c, err := b.lab(ctx, strconv.Itoa(depth), j.line)
		if err != nil {
			return err
		}
		if j.figure != "" {
			h.add(j.figure, depth, engine, float64(c.peakKiB)/1024)
		}
	}
	if engine != builtin {
		return nil
	}
	return h.watch(ctx, b, depth)
}

// watch sends single orders, and times how long each takes to show in the live view.
func (h *history) watch(ctx context.Context, b *broker, depth int) error {
	guide, err := b.box.Start(sandbox.Command{Args: []string{"guide", "--port", "0", "--no-open"}})
	if err != nil {
		return err
	}
	defer guide.Kill()
	if !guide.WaitFor(ctx, event.NameOf(event.GuideReady{})) {
		return guide.Wait(ctx).Err()
	}
	url := fmt.Sprint(event.As[event.GuideReady](guide.SoFar().Events[0]).URL, "picture?namespace=", depth)
	const settling = 3 // rounds in which the history is first read, and then judged once more as no longer recent
	for round := range settling + h.samples {
		id := fmt.Sprint("watched-", round)
		if _, err := b.lab(ctx, strconv.Itoa(depth), "s05 produce --id "+id); err != nil {
			return err
		}
		began := time.Now()
		if shown, err := wire.Poll(ctx, 2*time.Minute, func() (bool, error) {
			return pageHas(url, id)
		}); err != nil || !shown {
			return fmt.Errorf("the live view never showed %s: %w", id, err)
		}
		took := time.Since(began)
		if round >= settling {
			h.add("A new order shows in the live view/ms", depth, builtin, milliseconds(took))
		}
		time.Sleep(min(h.idle/2, 3*took+h.idle/5)) // The view rests in proportion to its last look.
	}
	if status, err := os.ReadFile(fmt.Sprint("/proc/", guide.OS().Pid, "/status")); err == nil {
		h.add("Peak memory of the live view/MiB", depth, builtin, float64(parseStatus(string(status)).peakKiB)/1024)
	}
	return nil
}

func pageHas(url, text string) (bool, error) {
	response, err := http.Get(url)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	return strings.Contains(string(page), text), err
}

// produceNamed doubles the deep namespace, and times `produce --id` there and in a small one by turns.
func (h *history) produceNamed(ctx context.Context, b *broker) ([]row, error) {
	deep := strconv.Itoa(h.deep)
	if _, err := b.lab(ctx, deep, "s05 produce --count "+deep); err != nil {
		return nil, err
	}
	times := map[string]series{}
	for sample := range 4 * h.samples {
		for _, namespace := range []string{"empty", deep} {
			c, err := b.lab(ctx, namespace, fmt.Sprint("s05 produce --id x", sample))
			if err != nil {
				return nil, err
			}
			times[namespace] = append(times[namespace], milliseconds(c.wall))
		}
	}
	return []row{
		{name: "`produce --id` in an empty namespace", unit: "ms", byEngine: map[string]series{builtin: times["empty"]}},
		{
			name: "`produce --id` after " + grouped(2*h.deep) + " orders", unit: "ms",
			byEngine: map[string]series{builtin: times[deep]},
		},
		{
			name: "The one over the other", unit: "×",
			byEngine: map[string]series{builtin: {times[deep].median() / times["empty"].median()}}, target: builtinAtMost(2),
		},
	}, nil
}
