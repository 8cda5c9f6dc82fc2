package cli

import (
	"os"
	"sync"
	"sync/atomic"
	"time"

	"acklab/internal/event"

	"github.com/schollz/progressbar/v3"
)

const unknownTotal = -1

// progressBar is a bar on the terminal, for a long command.
type progressBar struct {
	count atomic.Int64
	draw  func() (erase func())

	drawing sync.Mutex
	erase   func() // nil unless the bar is being drawn
}

// stop erases the bar for good. It is safe to call again.
func (p *progressBar) stop() { p.pause() }

// pause erases the bar, to make room for a question.
func (p *progressBar) pause() (resume func()) {
	p.drawing.Lock()
	defer p.drawing.Unlock()
	if p.erase == nil {
		return func() {}
	}
	p.erase()
	p.erase = nil
	return func() {
		p.drawing.Lock()
		defer p.drawing.Unlock()
		p.erase = p.draw()
	}
}

func (p *progressBar) tick() { p.count.Add(1) }

// yieldingTo erases the bar before the first event that shares its terminal.
func (p *progressBar) yieldingTo(emit event.Sink) event.Sink {
	if !isTerminal(os.Stdout) {
		return emit
	}
	return func(e event.Event) {
		p.stop()
		emit(e)
	}
}

// startProgress shows no bar where the events themselves show the progress.
func (s *streams) startProgress(doing string, total int) *progressBar {
	if isTerminal(os.Stdout) {
		return &progressBar{}
	}
	return s.showProgress(doing, total)
}

func (s *streams) showProgress(doing string, total int) *progressBar {
	p := &progressBar{}
	if isTerminal(os.Stderr) {
		p.draw = func() (erase func()) { return s.keepDrawing(doing, total, &p.count) }
		p.erase = p.draw()
	}
	s.bar = p
	return p
}

func (s *streams) keepDrawing(doing string, total int, count *atomic.Int64) (erase func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		var bar *progressbar.ProgressBar
		for wait := 400 * time.Millisecond; ; wait = 100 * time.Millisecond { // A quick command shows none.
			select {
			case <-time.After(wait):
			case <-stopping:
				if bar != nil {
					_ = bar.Clear()
				}
				return
			}
			if bar == nil {
				bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(s.stderr), progressbar.OptionSetDescription(doing),
					progressbar.OptionShowCount(), progressbar.OptionSetWidth(30), progressbar.OptionSetSpinnerChangeInterval(0))
			}
			_ = bar.Set64(count.Load())
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
