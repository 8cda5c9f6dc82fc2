package launcher

import (
	"context"
	"io"
	"os/exec"
	"sync/atomic"
	"time"

	"acklab/internal/broker/trace"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

const stopLimit = 20 * time.Second

// Server is a running Artemis. Its methods are safe for concurrent use.
type Server struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser // The JVM halts when this closes, however we end.
	logPath string
	port    int

	ready         chan int
	done          chan error
	ended         chan struct{} // Closed once the JVM is gone and all its events are delivered.
	stopRequested atomic.Bool   // Set by Stop and Kill, so that Done stays quiet.
}

func launch(cmd *exec.Cmd, logPath string, events event.Sink, witness trace.Sink) (*Server, error) {
	if witness == nil {
		witness = func(...trace.Record) {}
	}
	if events == nil {
		events = func(event.Event) {}
	}
	log, err := openLog(logPath)
	if err != nil {
		return nil, err
	}
	cmd.Stderr = log
	stdin, stdout, err := startPiped(cmd)
	if err != nil {
		log.Close()
		return nil, err
	}
	s := &Server{
		cmd: cmd, stdin: stdin, logPath: logPath,
		ready: make(chan int, 1), done: make(chan error, 1), ended: make(chan struct{}),
	}
	go func() {
		defer close(s.ended)
		readReports(stdout, log, s.noteReady, events, witness)
		_ = cmd.Wait() // cause reads the outcome from ProcessState.
		log.Close()
		if !s.stopRequested.Load() {
			s.done <- exit.Errorf(exit.Failure, "Artemis ended by itself (%s). Its log is %s", s.cause(), logPath)
		}
	}()
	return s, nil
}

func startPiped(cmd *exec.Cmd) (stdin io.WriteCloser, stdout io.Reader, err error) {
	if stdin, err = cmd.StdinPipe(); err != nil {
		return nil, nil, err
	}
	if stdout, err = cmd.StdoutPipe(); err != nil {
		return nil, nil, err
	}
	return stdin, stdout, cmd.Start()
}

func (s *Server) noteReady(port int) {
	select {
	case s.ready <- port:
	default:
	}
}

func (s *Server) awaitReady(ctx context.Context, limit time.Duration) error {
	select {
	case s.port = <-s.ready:
		return nil
	case <-s.ended:
		return exit.Errorf(exit.Failure, "Artemis did not start (%s). Its log is %s", s.cause(), s.logPath)
	case <-time.After(limit):
		s.Kill()
		return exit.Errorf(exit.Failure, "Artemis was not ready after %s. Its log is %s", limit, s.logPath)
	case <-ctx.Done():
		s.Kill()
		return ctx.Err()
	}
}

// cause says why the JVM ended.
func (s *Server) cause() string {
	state := s.cmd.ProcessState
	if state != nil && state.Exited() { // The log knows nothing about a signal.
		if logged := lastError(s.logPath); logged != "" {
			return state.String() + "; last error: " + logged
		}
	}
	return state.String()
}

// JMSURL is how Artemis's JMS client names a host and port.
func JMSURL(hostPort string) string { return "tcp://" + hostPort }

// Port is where it serves STOMP, CORE, AMQP and OpenWire, on 127.0.0.1.
func (s *Server) Port() int { return s.port }

// Done receives once if Artemis ends by itself, and never after Stop or Kill.
func (s *Server) Done() <-chan error { return s.done }

// Stop shuts Artemis down cleanly and waits. If that takes too long, it kills it and says so.
func (s *Server) Stop() error { return s.stopWithin(stopLimit) }

func (s *Server) stopWithin(limit time.Duration) error {
	s.stopRequested.Store(true)
	_, _ = io.WriteString(s.stdin, "\n") // This fails only if it is gone already.
	select {
	case <-s.ended:
		return nil
	case <-time.After(limit):
		s.Kill()
		return exit.Errorf(exit.Failure, "Artemis did not stop within %s, so it was killed. Its log is %s", limit, s.logPath)
	}
}

// Kill ends Artemis outright, as a crash would, and waits.
func (s *Server) Kill() {
	s.stopRequested.Store(true)
	_ = proc.KillTree(s.cmd.Process) // Our own child cannot refuse.
	_ = s.stdin.Close()              // Halts a JVM that the kill missed, behind a wrapper.
	<-s.ended
}
