package event

import "encoding/json"

// The events of the commands that work on any queue.

// Queue counts one queue's messages.
type Queue struct {
	kind       `event:"QUEUE"`
	Name       string `key:"name"`
	Visible    int    `key:"visible"`
	Scheduled  int    `key:"scheduled"`
	Delivering int    `key:"delivering"`
	Consumers  int    `key:"consumers"`
	Address    string `key:"address,optional"` // where it is not the name
}

// Created is a queue that is there now.
type Created struct {
	kind    `event:"CREATED"`
	Queue   string `key:"queue"`
	Existed bool   `key:"existed,optional"`
}

// MessageSent is Send for a message that need not be an order.
type MessageSent struct {
	kind `event:"SEND"`
	Subject
	MessageID string `key:"JMSMessageID"`
	Queue     string `key:"queue"`
	DeliveryOptions
}

// Headers are a sender's headers. As text they are a JSON object.
type Headers map[string]string

func (h Headers) String() string {
	encoded, _ := json.Marshal(h)
	return string(encoded)
}

// MessageBrowsed is Browse for a message that need not be an order.
type MessageBrowsed struct {
	kind `event:"BROWSE"`
	Subject
	MessageID  string  `key:"JMSMessageID"`
	Persistent bool    `key:"persistent"`
	Priority   int     `key:"priority"`
	From       string  `key:"from,optional"`
	SentAt     string  `key:"sentAt,optional"`
	Kind       string  `key:"kind,optional"` // of a body that is neither text nor bytes
	Headers    Headers `key:"headers,optional"`
	Types      Headers `key:"types,optional"` // of the headers that are not strings
	Body
}

// Group counts the messages that share a value.
type Group struct {
	kind  `event:"GROUP"`
	Key   string `key:"key"`
	Count int    `key:"count"`
}

// MatchSummary ends a listing that may have been filtered.
type MatchSummary struct {
	kind       `event:"SUMMARY"`
	Queue      string `key:"queue"`
	Visible    Count  `key:"visible"`
	Matched    int    `key:"matched"`
	Scheduled  Count  `key:"scheduled"`
	Delivering Count  `key:"delivering"`
	Undecided  int    `key:"undecided,optional"` // the expression failed on them
}

// MessageReplayed is a message that has moved to another queue.
type MessageReplayed struct {
	kind `event:"REPLAY"`
	Subject
	MessageID string `key:"JMSMessageID"`
	Replaces  string `key:"replaces"`
	To        string `key:"to"`
	Edited    bool   `key:"edited"`
}

// MessageDryRun is what such a replay would do. It shows the parts that an edit changes.
type MessageDryRun struct {
	kind `event:"DRY_RUN"`
	Subject
	Replaces string  `key:"replaces"`
	To       string  `key:"to"`
	Headers  Headers `key:"headers,optional"`
	Types    Headers `key:"types,optional"`
	Body
}

// Replayed sums up a replay.
type Replayed struct {
	kind      `event:"REPLAYED"`
	Matched   int `key:"matched"`
	Replayed  int `key:"replayed"`
	Kept      int `key:"kept"`
	Undecided int `key:"undecided"` // the filter failed on them, so they stay
}

// Exported counts the messages in a file that was written, and then those left out of it.
type Exported struct {
	kind       `event:"EXPORTED"`
	Messages   int   `key:"messages"`
	Scheduled  Count `key:"scheduled"`
	Delivering Count `key:"delivering"`
	Kept       int   `key:"kept"`
	Undecided  int   `key:"undecided"`
}

// Imported counts the messages of a file that the broker has confirmed.
type Imported struct {
	kind     `event:"IMPORTED"`
	Messages int `key:"messages"`
	Earlier  int `key:"earlier,optional"` // sent by the unfinished import that this one resumed
}

// Discarded counts the messages that are gone.
type Discarded struct {
	kind      `event:"DISCARDED"`
	Messages  int `key:"messages"`
	Matched   int `key:"matched"`
	Kept      int `key:"kept"`
	Undecided int `key:"undecided"`
}
