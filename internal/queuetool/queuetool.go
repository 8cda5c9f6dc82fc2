// Package queuetool browses, replays, exports and discards the messages of any queue.
// It assumes nothing about their bodies.
package queuetool

import (
	"fmt"

	"acklab/internal/event"
	"acklab/internal/messaging"
)

// Tool is one command's surroundings.
type Tool struct {
	Broker messaging.Broker
	Emit   event.Sink
	Say    func(format string, args ...any)
	Tick   func()     // optional; called for each message that is looked at
	Log    event.Sink // optional; gets an event for each message where Emit gets only their sum

	// Confirm is optional. It is asked before a change, which its error prevents.
	Confirm func(question string) error
	// Saved is optional. It hears of messages once a file holds their copies.
	Saved func([]event.Subject) error
}

func (t Tool) tick() {
	if t.Tick != nil {
		t.Tick()
	}
}

// Ask puts a question to Confirm, if there is one.
func (t Tool) Ask(format string, args ...any) error {
	if t.Confirm == nil {
		return nil
	}
	return t.Confirm(fmt.Sprintf(format, args...))
}

func (t Tool) log(happened event.Declared) {
	if t.Log != nil {
		t.Log(event.Of(happened))
	}
}

func (t Tool) emit(happened event.Declared) { t.Emit(event.Of(happened)) }
