package guide

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/queuetool"
	"acklab/internal/shop/order"
)

// What the dead-letter panel shows at a time.
const (
	mostGroups  = 12
	mostLetters = 25
	mostHeaders = 40
	longestText = 200 // bytes of a header's name or value, or of a group's
)

// panel is the dead letters of one namespace.
type panel struct {
	By, Trouble string
	Stale       bool
	Paths       []string // to offer for grouping
	Queues      []shownQueue
}

type shownQueue struct {
	Name                  string
	Count                 int
	Notes                 []string
	Groups                []group
	Chosen                *group
	Letters               []letter
	GroupPage, LetterPage pager
}

// groupKey is a group's name, and its handle.
type groupKey struct{ Key, Handle string }

// These group the letters whose value is not known. No value has their handles.
var (
	bodyNotRead = groupKey{"? body not read yet", "unread"}
	bodyUnknown = groupKey{"? body cannot be shown", "unknown"}
)

func groupKeyOf(ctx context.Context, by *queuetool.Expression, m messaging.Stored) groupKey {
	key, err := by.Key(ctx, m)
	if err != nil { // A path fails in no other way.
		return bodyUnknown
	}
	return groupKey{clipped(key, longestText), handleOf(key)}
}

type group struct {
	groupKey
	Count  int
	Chosen bool
}

type letter struct {
	Handle, Label, ID string
	Headers           [][2]string
	MoreHeaders       int
	BodyAsked         bool
	Body              *shownBody
}

// pager is one page of a list. Its buttons send the place of another page's first item, under Name.
type pager struct {
	Name, Noun           string
	Start, End, Total    int
	Previous, Next, Last int
}

func pagerOf(r reading, name, noun string, size, total int) pager {
	asked, _ := strconv.Atoi(r.choices.Get(name))
	last := max(0, total-1) / size * size
	start := max(0, min(asked, last))
	return pager{
		Name: name, Noun: noun, Start: start, End: min(start+size, total), Total: total,
		Previous: max(0, start-size), Next: min(start+size, last), Last: last,
	}
}

func panelOf(ctx context.Context, r reading, seen snapshot, overdue bool) *panel {
	p := &panel{By: r.path, Trouble: r.badPath}
	switch dead := seen.dead; {
	case dead.failed:
		p.Trouble = "The dead letters cannot be read now. `lab queue browse` says why."
	case dead.byName == nil:
		p.Trouble = "The dead letters have not been read yet."
	}
	p.Stale = seen.dead.byName != nil && (overdue || !seen.dead.current)
	for _, name := range slices.Sorted(maps.Keys(seen.dead.byName)) {
		p.Queues = append(p.Queues, p.show(ctx, r, name, seen.dead.byName[name]))
	}
	slices.Sort(p.Paths)
	p.Paths = slices.Compact(p.Paths)
	return p
}

// show lists a page of one queue's groups, and one of its letters: those of the chosen group, if it has that.
func (p *panel) show(ctx context.Context, r reading, name string, q *deadQueue) shownQueue {
	shown := shownQueue{Name: name, Count: q.counts.Total(), Notes: notesOn(name, q)}
	letters := q.letters
	if r.by != nil {
		members := q.grouped(ctx, r)
		groups := largestFirst(members, r.choices.Get("group "+name))
		shown.GroupPage = pagerOf(r, "groups "+name, "group", mostGroups, len(groups))
		shown.Groups = groups[shown.GroupPage.Start:shown.GroupPage.End]
		if at := slices.IndexFunc(groups, func(g group) bool { return g.Chosen }); at >= 0 {
			shown.Chosen, letters = &groups[at], members[groups[at].groupKey]
		}
	}
	page := pagerOf(r, "letters "+name, "letter", mostLetters, len(letters))
	for i, l := range letters {
		if (i >= page.Start && i < page.End) || slices.Contains(r.kept, l.handle) {
			shown.Letters = append(shown.Letters, p.letterOf(l, r.bodies[l.handle], q.bodies[l.handle]))
		}
	}
	shown.LetterPage = page
	return shown
}

func notesOn(name string, q *deadQueue) (notes []string) {
	if q.isTooDeep() {
		return []string{fmt.Sprintf("This panel reads up to %d letters. Use `lab queue browse %s`.", deepestDLQ, name)}
	}
	if unlisted := q.counts.Total() - len(q.letters); unlisted > 0 {
		notes = append(notes, fmt.Sprintf("%d of them cannot be listed now, as when a client holds one.", unlisted))
	}
	if q.bodiesFailed() {
		notes = append(notes, fmt.Sprintf("The bodies cannot be read. `lab queue browse %s --body` says why.", name))
	}
	return notes
}

func (q *deadQueue) grouped(ctx context.Context, r reading) map[groupKey][]deadLetter {
	members := map[groupKey][]deadLetter{}
	for _, l := range q.letters {
		key := bodyNotRead
		if !r.groupsByBody() {
			key = groupKeyOf(ctx, r.by, l.Stored)
		} else if body := q.bodies[l.handle]; body != nil {
			key = cmp.Or(body.keys[r.path], bodyNotRead)
		}
		members[key] = append(members[key], l)
	}
	return members
}

func largestFirst(members map[groupKey][]deadLetter, chosen string) (groups []group) {
	for key, letters := range members {
		groups = append(groups, group{key, len(letters), key.Handle == chosen})
	}
	slices.SortFunc(groups, func(a, b group) int {
		return cmp.Or(b.Count-a.Count, strings.Compare(a.Key, b.Key), strings.Compare(a.Handle, b.Handle))
	})
	return groups
}

func (p *panel) letterOf(m deadLetter, bodyAsked bool, body *readBody) letter {
	l := letter{
		Handle: m.handle, Label: clipped(cmp.Or(m.Headers[order.BusinessID], "no business ID"), longestText),
		ID: clipped(cmp.Or(m.ID, event.Unknown), longestText), MoreHeaders: max(0, len(m.Headers)-mostHeaders),
		BodyAsked: bodyAsked,
	}
	if bodyAsked && body != nil {
		l.Body = body.shown()
	}
	for _, name := range slices.Sorted(maps.Keys(m.Headers))[:len(m.Headers)-l.MoreHeaders] {
		l.Headers = append(l.Headers, [2]string{clipped(name, longestText), clipped(m.Headers[name], longestText)})
		if path := "headers." + name; isGroupPath(path) {
			p.Paths = append(p.Paths, path)
		}
	}
	return l
}

// handleOf stands for a sender's text, of any length, in a request.
func handleOf(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

// clipped shortens a sender's text, and spells out what would be invisible or turn the line round.
func clipped(text string, most int) string { return startOf(text[:min(len(text), most)], len(text)) }

// startOf shows the start of a text of that size.
func startOf(start string, size int) string {
	if len(start) == size {
		return event.Printable(start)
	}
	return fmt.Sprintf("%s… (%d bytes in all)", event.Printable(strings.ToValidUTF8(start, "")), size)
}
