package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// measureMemory reads brokers that have served nobody. Each sample is a new process.
func measureMemory(ctx context.Context, r *rig) ([]row, error) {
	if runtime.GOOS != "linux" {
		fmt.Fprintln(os.Stderr, "memory is measured on Linux only")
		return nil, nil
	}
	taken := map[string]series{}
	for range min(r.samples, 3) { // It varies little, and each sample has to wait.
		brokers, err := r.startEach(ctx)
		if err != nil {
			return nil, err
		}
		select {
		case <-time.After(r.idle):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		processes, err := listProcesses()
		if err != nil {
			return nil, err
		}
		for engine, b := range brokers {
			taken[engine] = append(taken[engine], float64(processes.treeKiB(b.owner.OS().Pid))/1024)
		}
		if err := r.closeBrokers(); err != nil {
			return nil, err
		}
	}
	return []row{
		{name: "Idle resident memory, whole process tree", unit: "MiB", byEngine: taken, target: ratioAtMost(1.0 / 6)},
	}, nil
}

type process struct{ parent, residentKiB, peakKiB int }

// processTable is keyed by process ID.
type processTable map[int]process

func listProcesses() (processTable, error) {
	entries, err := os.ReadDir("/proc")
	processes := processTable{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if status, err := os.ReadFile("/proc/" + entry.Name() + "/status"); err == nil { // It may have ended.
			processes[pid] = parseStatus(string(status))
		}
	}
	return processes, err
}

func parseStatus(status string) (p process) {
	for line := range strings.Lines(status) {
		switch key, value, _ := strings.Cut(line, ":"); key {
		case "PPid":
			_, _ = fmt.Sscan(value, &p.parent)
		case "VmHWM":
			_, _ = fmt.Sscan(value, &p.peakKiB)
		case "VmRSS":
			_, _ = fmt.Sscan(value, &p.residentKiB)
		}
	}
	return p
}

func (t processTable) treeKiB(root int) int {
	total := t[root].residentKiB
	for pid, p := range t {
		if p.parent == root {
			total += t.treeKiB(pid)
		}
	}
	return total
}
