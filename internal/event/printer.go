package event

import (
	"io"
	"sync"

	"github.com/fatih/color"
)

// Printer writes events, one a line.
type Printer struct {
	Out    io.Writer
	JSON   bool
	Colour bool

	mu sync.Mutex
}

// Print writes the event at once, so that a crash loses nothing printed.
func (p *Printer) Print(e Event) error {
	var line []byte
	switch {
	case p.JSON:
		line = e.JSONLine()
	case p.Colour:
		paint := color.New(colourOf(e.Name), color.Bold)
		paint.EnableColor()
		line = []byte(paint.Sprint(e.Name) + e.fieldText() + "\n")
	default:
		line = []byte(e.String() + "\n")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err := p.Out.Write(line)
	return err
}

func colourOf(name string) color.Attribute {
	switch name {
	case "COMMIT", "ACK", "BROKER_READY", "PASS":
		return color.FgGreen
	case "ROLLBACK", "FAILED", "TIMEOUT", "ACK_TIMEOUT", "CLOSE", "KEPT", "SKIP":
		return color.FgYellow
	case "CRASH", "CRASH_BEFORE_JMS_COMMIT", "BROKER_CRASHED", "IN_DOUBT", "DEAD_LETTER", "ACK_REFUSED", "FAIL":
		return color.FgRed
	case "SEND", "REPLAY", "REPORT":
		return color.FgCyan
	case "RECEIVE":
		return color.FgMagenta
	default:
		return color.Reset
	}
}
