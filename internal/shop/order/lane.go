package order

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"acklab/internal/broker/policy"
	"acklab/internal/platform/exit"
)

// Target is one of the four queues of a lane, or that of a subscriber to its error topic.
type Target string

// The targets.
const (
	Orders Target = "orders"
	DLQ    Target = "dlq"
	Expiry Target = "expiry"
	Errors Target = "errors"
)

// The scenarios.
const (
	Acknowledgement = "s05"
	Retry           = "s06"
	OnceOnly        = "s09"
	Ordering        = "ordering"
	XA              = "xa"
)

// Targets lists every target.
func Targets() []Target { return []Target{Orders, DLQ, Expiry, Errors} }

// Scenarios lists every scenario.
func Scenarios() []string { return []string{Acknowledgement, Retry, OnceOnly, Ordering, XA} }

// Namespace is one experiment, as the broker knows it: "name", or "prefix~name".
type Namespace string

// PrefixSeparator cannot occur in a name, and means nothing to Artemis's wildcards.
const PrefixSeparator = "~"

var namePattern = regexp.MustCompile(`^[\w-]+$`)

// isName checks the length apart: a counted pattern is slow to compile, at every start.
func isName(text string) bool { return len(text) <= 64 && namePattern.MatchString(text) }

// NewNamespace checks and joins what the user typed. The prefix may be empty.
func NewNamespace(prefix, name string) (Namespace, error) {
	const rule = "Use 1 to 64 letters, digits, - or _"
	if !isName(name) {
		return "", exit.Errorf(exit.Usage, "%+q is not a namespace. %s, as in --namespace pilot-ack.", name, rule)
	}
	if prefix == "" {
		return Namespace(strings.ToLower(name)), nil
	}
	if !isName(prefix) {
		return "", exit.Errorf(exit.Usage, "%+q is not a prefix. %s in --prefix or LAB_PREFIX.", prefix, rule)
	}
	return Namespace(strings.ToLower(prefix + PrefixSeparator + name)), nil
}

// Name is what the user types after --namespace.
func (n Namespace) Name() string {
	return string(n[strings.Index(string(n), PrefixSeparator)+1:])
}

// Prefix is what the user gave as --prefix, if anything.
func (n Namespace) Prefix() string {
	return strings.TrimSuffix(strings.TrimSuffix(string(n), n.Name()), PrefixSeparator)
}

// Lane is the four queues of one scenario in one namespace.
type Lane struct {
	Namespace Namespace
	Scenario  string
}

// QueuePrefix starts the name of every queue that is the lab's.
const QueuePrefix = "lab."

// Queue names one queue of the lane.
func (l Lane) Queue(target Target) string {
	return QueuePrefix + string(l.Namespace) + "." + l.Scenario + "." + string(target)
}

// ParseQueue is the inverse of Queue; ok is false for a queue that is not the lab's.
func ParseQueue(queue string) (lane Lane, target Target, ok bool) {
	parts := strings.SplitN(queue, ".", 4)
	if len(parts) != 4 || parts[0] != "lab" ||
		!slices.Contains(Scenarios(), parts[2]) ||
		(!slices.Contains(Targets(), Target(parts[3])) && Target(parts[3]).Subscriber() == "") {
		return Lane{}, "", false
	}
	namespace := Namespace(parts[1])
	if checked, err := NewNamespace(namespace.Prefix(), namespace.Name()); err != nil || checked != namespace {
		return Lane{}, "", false
	}
	return Lane{namespace, parts[2]}, Target(parts[3]), true
}

// Naming tells brokers the scheme of the shop's queue names.
var Naming = policy.Naming{Main: Lane{}.Scope(), Extras: []string{string(Errors)}}

// Scope is the lane as a policy's scope. With no scenario it covers the namespace, and the zero lane covers every
// queue.
func (l Lane) Scope() policy.Scope {
	return policy.Scope(Lane{cmp.Or(l.Namespace, "*"), cmp.Or(l.Scenario, "*")}.Queue(Orders))
}

// Chain lists the lane and the wider scopes around it, narrowest first.
func (l Lane) Chain() []Lane { return slices.Compact([]Lane{l, {Namespace: l.Namespace}, {}}) }

// Scopes lists every scope inside the namespace.
func (n Namespace) Scopes() []policy.Scope {
	var scopes []policy.Scope
	for _, scenario := range append(Scenarios(), "") {
		scopes = append(scopes, Lane{n, scenario}.Scope())
	}
	return scopes
}
