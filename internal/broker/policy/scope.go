package policy

import (
	"cmp"
	"slices"
	"strings"
)

// Scope is a pattern of queue names: words joined by dots, where * stands for any one word.
type Scope string

const anyWord = "*"

func (s Scope) words() []string { return strings.Split(string(s), ".") }

// Matches reports whether the scope covers a queue, or a narrower scope.
func (s Scope) Matches(name string) bool {
	return slices.EqualFunc(s.words(), Scope(name).words(), func(pattern, word string) bool {
		return pattern == anyWord || pattern == word
	})
}

// IsQueue reports whether the scope is one queue's name.
func (s Scope) IsQueue() bool { return !slices.Contains(s.words(), anyWord) }

// Fill puts words in place of the wildcards, from the left. An empty word leaves its wildcard.
func (s Scope) Fill(words ...string) Scope {
	filled := s.words()
	for i, word := range filled {
		if word == anyWord && len(words) > 0 {
			filled[i], words = cmp.Or(words[0], anyWord), words[1:]
		}
	}
	return Scope(strings.Join(filled, "."))
}

// Naming is an application's scheme of queue names. It tells a broker which queues belong together.
//
// A queue that Main matches, such as app.eu.in for app.*.in, has its side queues under the same stem:
// app.eu.dlq, app.eu.expiry, and one for each of Extras. Any other queue NAME has NAME.dlq and NAME.expiry.
type Naming struct {
	Main   Scope    // also the widest scope, which every queue follows
	Extras []string // last words of further side queues
}

const (
	deadLetterWord = "dlq"
	expiryWord     = "expiry"
)

func splitLast(name string) (stem, last string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:dot+1], name[dot+1:]
}

// Prefix is how every name in the scheme begins.
func (n Naming) Prefix() string {
	prefix, _, _ := strings.Cut(string(n.Main), anyWord)
	return prefix
}

// SideQueues names a queue's dead-letter queue, its expiry queue, and then any extras.
// A side queue has none, so that nothing can die twice.
func (n Naming) SideQueues(queue string) []string {
	stem, last := splitLast(queue)
	_, mainWord := splitLast(string(n.Main))
	inScheme := n.Main.Matches(stem + mainWord)
	switch {
	case IsErrorTopic(queue), ErrorTopicOf(queue) != "":
		return nil
	case (stem != "" && (last == deadLetterWord || last == expiryWord)) || (inScheme && slices.Contains(n.Extras, last)):
		return nil
	case !inScheme || last != mainWord:
		return []string{queue + "." + deadLetterWord, queue + "." + expiryWord}
	}
	sides := []string{stem + deadLetterWord, stem + expiryWord}
	for _, extra := range n.Extras {
		sides = append(sides, stem+extra)
	}
	return sides
}

// Addresses are where a queue's dead letters and expired messages go; "" for a side queue.
func (n Naming) Addresses(queue string) (deadLetter, expiry string) {
	if sides := n.SideQueues(queue); sides != nil {
		return sides[0], sides[1]
	}
	return "", ""
}

// Chain lists a scope and the wider ones whose settings it inherits, narrowest first.
// Each gives one more word back to Main's wildcards, from the right.
func (n Naming) Chain(scope Scope) []Scope {
	if !n.Main.Matches(string(scope)) {
		return []Scope{scope, n.Main}
	}
	chain, words := []Scope{scope}, scope.words()
	for i, word := range slices.Backward(n.Main.words()) {
		if words[i] != word {
			words[i] = word
			chain = append(chain, Scope(strings.Join(words, ".")))
		}
	}
	return chain
}
