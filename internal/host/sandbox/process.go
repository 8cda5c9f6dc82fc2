package sandbox

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

// Command is one run of lab.
type Command struct {
	Args   []string
	Env    []string          // added to the sandbox's
	Dir    string            // "" for the caller's
	Binary string            // "" for the sandbox's
	Watch  func(line string) // sees each line of stdout as it comes
}

// Result is what a command printed, and how it ended.
type Result struct {
	Lines  []string      // stdout
	Events []event.Event // the lines that are events
	Stderr string
	Code   exit.Code // -1 when it was killed
}

// Err is nil for exit code 0, and otherwise the command's own error.
func (r Result) Err() error {
	if r.Code == exit.OK {
		return nil
	}
	return exit.Errorf(max(r.Code, exit.Failure), "%s",
		cmp.Or(strings.TrimSpace(r.Stderr), fmt.Sprint("lab ended with code ", r.Code)))
}

// Named returns the events with one name.
func (r Result) Named(name string) []event.Event {
	return slices.DeleteFunc(slices.Clone(r.Events), func(e event.Event) bool { return e.Name != name })
}

// Process is a running command.
type Process struct {
	cmd    *exec.Cmd
	stderr bytes.Buffer
	ended  chan struct{}

	mu      sync.Mutex
	result  Result
	changed chan struct{} // closed and replaced at each event
}

// Start runs a command beside the caller.
func (s *Sandbox) Start(command Command) (*Process, error) {
	p := &Process{ended: make(chan struct{}), changed: make(chan struct{})}
	p.cmd = exec.Command(cmp.Or(command.Binary, s.Binary), command.Args...)
	p.cmd.Env, p.cmd.Stderr, p.cmd.WaitDelay = slices.Concat(s.env, command.Env), &p.stderr, time.Second
	p.cmd.Dir = command.Dir
	proc.Isolate(p.cmd)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.processes == nil {
		return nil, errors.New("the sandbox is closed")
	}
	stdout, err := p.cmd.StdoutPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("lab cannot start itself: %w", err)
	}
	s.processes[p] = struct{}{}
	go func() {
		p.collect(stdout, command.Watch)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.processes, p)
	}()
	return p, nil
}

func (p *Process) collect(stdout io.Reader, watch func(string)) {
	for lines := bufio.NewReader(stdout); ; {
		line, err := lines.ReadString('\n')
		if err != nil && line == "" {
			break
		}
		line = strings.TrimRight(line, "\r\n")
		if watch != nil {
			watch(line)
		}
		p.add(line)
	}
	_ = p.cmd.Wait() // The exit code says all that its error would.
	p.mu.Lock()
	p.result.Stderr, p.result.Code = p.stderr.String(), exit.Code(p.cmd.ProcessState.ExitCode())
	p.mu.Unlock()
	close(p.ended)
}

func (p *Process) add(line string) {
	e, err := event.Parse(line)
	e.Time = time.Now()
	if strings.HasPrefix(line, "{") {
		err = e.UnmarshalJSON([]byte(line))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.result.Lines = append(p.result.Lines, line)
	if err == nil {
		p.result.Events = append(p.result.Events, e)
		close(p.changed)
		p.changed = make(chan struct{})
	}
}

// SoFar is the output until now.
func (p *Process) SoFar() Result {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.result
}

// WaitFor reports whether the process prints the event before it or ctx ends.
func (p *Process) WaitFor(ctx context.Context, name string) bool {
	named := func(e event.Event) bool { return e.Name == name }
	for seen := 0; ; {
		p.mu.Lock()
		fresh, changed := p.result.Events[seen:], p.changed
		p.mu.Unlock()
		seen += len(fresh)
		if slices.ContainsFunc(fresh, named) {
			return true
		}
		select {
		case <-changed:
		case <-p.ended:
			return slices.ContainsFunc(p.SoFar().Events, named)
		case <-ctx.Done():
			return false
		}
	}
}

// Wait returns when the process ends, killing it if ctx ends first.
func (p *Process) Wait(ctx context.Context) Result {
	select {
	case <-p.ended:
	case <-ctx.Done():
		p.Kill()
	}
	return p.SoFar()
}

// Kill ends the process outright, and waits for it.
func (p *Process) Kill() {
	select {
	case <-p.ended:
	default:
		_ = proc.KillTree(p.cmd.Process) // It may have ended this instant.
		<-p.ended
	}
}

// OS is the operating system's handle, for signals and measurements.
func (p *Process) OS() *os.Process { return p.cmd.Process }
