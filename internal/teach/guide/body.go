package guide

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"unicode/utf8"

	"acklab/internal/messaging"
	"acklab/internal/queuetool"
)

// How many bytes of a body the panel shows.
const (
	longestBody   = 8 << 10
	longestBinary = 256
)

// bodiesWanted is what the open panels ask of the bodies.
type bodiesWanted struct {
	paths   map[string]*queuetool.Expression // to group by
	letters map[string]bool                  // to show, by handle
}

// lacks reports whether a letter's body must come from the broker. known is nil if it never has.
func (w bodiesWanted) lacks(handle string, known *readBody) bool {
	if known == nil {
		return len(w.paths) > 0 || w.letters[handle]
	}
	for path := range w.paths {
		if _, keyed := known.keys[path]; !keyed {
			return true
		}
	}
	return false
}

// readBody is what memory keeps of a body. It never changes, since pages read it while the next look goes on.
type readBody struct {
	start   []byte // all of one that is short enough to show
	size    int
	text    bool
	unknown bool                // the broker cannot show it
	keys    map[string]groupKey // by path
}

func newReadBody(ctx context.Context, m messaging.Stored, paths map[string]*queuetool.Expression) *readBody {
	whole := &readBody{start: m.Body, size: len(m.Body), text: utf8.Valid(m.Body), unknown: m.BodyUnknown}
	kept := *whole.keyedBy(ctx, paths)
	kept.start = bytes.Clone(m.Body[:min(len(m.Body), longestBody)])
	return &kept
}

// keyedBy adds the body's groups under those paths, if it is kept whole.
func (b *readBody) keyedBy(ctx context.Context, paths map[string]*queuetool.Expression) *readBody {
	if b == nil || len(b.start) < b.size {
		return b
	}
	keyed := *b
	keyed.keys = map[string]groupKey{}
	maps.Copy(keyed.keys, b.keys)
	var m messaging.Stored
	m.Body, m.BodyUnknown = b.start, b.unknown
	for path, by := range paths {
		if _, known := keyed.keys[path]; !known {
			keyed.keys[path] = groupKeyOf(ctx, by, m)
		}
	}
	return &keyed
}

// shownBody is one letter's body, as text.
type shownBody struct{ Note, Text string }

func (b *readBody) shown() *shownBody {
	if b.unknown {
		return &shownBody{Note: "The broker cannot show this kind of body."}
	}
	if b.text {
		return &shownBody{Note: fmt.Sprintf("%d bytes of text", b.size), Text: startOf(string(b.start), b.size)}
	}
	first := b.start[:min(b.size, longestBinary)]
	return &shownBody{
		Note: fmt.Sprintf("%d bytes that are not UTF-8 text; the first %d in hexadecimal", b.size, len(first)),
		Text: hex.Dump(first),
	}
}
