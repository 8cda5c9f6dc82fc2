// Package protocol is what the built-in broker adds to STOMP, shared by its server
// and its dialect. docs/builtin-broker.md describes it for other clients.
package protocol

import (
	"acklab/internal/broker/policy"
)

// ServerName and Version make the CONNECTED frame's server header.
const (
	ServerName = "acklab"
	Version    = "4"
)

// Headers of SUBSCRIBE.
const (
	Prefetch   = "prefetch-count"  // most deliveries unacknowledged at once
	Limit      = "lab-limit"       // most deliveries ever
	BusinessID = "lab-business-id" // only messages with this businessId header
	Browser    = "browser"         // "true" lists the queue; the last MESSAGE has BrowserEnd
	// "true" ends each page as a listing ends; acknowledge that MESSAGE, if it has an ack header, for the next
	Paged     = "lab-paged"
	NoBodies  = "lab-no-bodies"  // "true" leaves the bodies out of a listing
	AllStates = "lab-all-states" // "true" lists scheduled and delivering messages too
)

// Logged is a header of SEND and SUBSCRIBE. It says that the client logs its own steps,
// so the broker leaves them out of its trace. The plug-in for Artemis reads it too.
const Logged = "labLogged"

// BrowserEnd is the value of Browser on a listing's last MESSAGE.
const BrowserEnd = "end"

// Headers of MESSAGE.
const (
	From     = "lab-from"      // the queue that a dead letter or an expired message left
	OriginID = "lab-origin-id" // its message-id there
	State    = "lab-state"     // in a listing: ready, scheduled or delivering
)

// AdminQueue takes a Request as the body of a SEND, and answers with a Response to
// that connection's subscription on the same name.
const AdminQueue = "lab.admin"

// The operations.
const (
	OpProvision    = "provision"
	OpSubscribe    = "subscribe"
	OpQueues       = "queues"
	OpStats        = "stats"
	OpTransfer     = "transfer"
	OpRemove       = "remove"
	OpOverrides    = "overrides"
	OpSetOverrides = "set-overrides"
)

// Request is one administrative operation.
type Request struct {
	Op        string           `json:"op"`
	Queue     string           `json:"queue,omitempty"`  // provision, subscribe, stats
	Queues    []string         `json:"queues,omitempty"` // remove
	Scope     policy.Scope     `json:"scope,omitempty"`  // overrides, set-overrides
	Scopes    []policy.Scope   `json:"scopes,omitempty"` // remove
	Overrides policy.Overrides `json:"overrides,omitzero"`

	Listing     string `json:"listing,omitempty"` // transfer: the ID of a paged subscription
	Moves       []Move `json:"moves,omitempty"`
	Transaction string `json:"transaction,omitempty"` // is ended, and holds a SEND for each edited move, in order
}

// Move takes one message of a listing's last page to another queue.
type Move struct {
	ID     int64  `json:"id"`
	To     string `json:"to,omitempty"` // "" discards it
	Edited bool   `json:"edited,omitempty"`
}

// Response holds whichever part the operation fills.
type Response struct {
	Missed    []int64           `json:"missed,omitempty"` // transfer: the messages that were no longer ready
	Queues    map[string]Counts `json:"queues,omitempty"`
	Stats     Stats             `json:"stats,omitzero"`
	Overrides policy.Overrides  `json:"overrides,omitzero"`
}

// Counts say where a queue's messages are. They are also the body of a listing's last MESSAGE.
type Counts struct {
	Visible    int `json:"visible"`
	Scheduled  int `json:"scheduled"`
	Delivering int `json:"delivering"`
	Consumers  int `json:"consumers"`
}

// Stats describe one queue.
type Stats struct {
	Counts
	Added       int           `json:"added"`
	DeadLetter  string        `json:"deadLetter"`
	Subscribers int           `json:"subscribers,omitempty"` // of DeadLetter, when that is a topic
	Expiry      string        `json:"expiry"`
	Policy      policy.Policy `json:"policy"`
}
