package guide

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/messaging"
	"acklab/internal/messaging/queuetool"
	"acklab/internal/shop/order"
)

// What the dead-letter panel shows at most.
const (
	mostGroups  = 12
	mostLetters = 25
	mostHeaders = 40
	longestText = 200  // bytes of a header's name or value, or of a group's
	deepestDLQ  = 5000 // letters; past it the panel would keep the broker from its workers
)

const lookTimeout = 30 * time.Second

// askedHeader marks a request that may read bodies. The panel's buttons set it; a poll does not, and another site's page cannot.
const askedHeader = "Read-Bodies"

// groupPath is narrower than what the queue tool takes for a path, so that no jq can come from a browser.
var groupPath = regexp.MustCompile(`^(headers|body)\.[\pL\pN_.$-]+$`)

// panel is the dead letters of one namespace.
type panel struct {
	Namespace, Trouble string
	By                 string
	ReadAt             string   // set when it is one reading of the bodies, and not kept current
	Paths              []string // to offer for grouping
	Queues             []deadLetters
}

type deadLetters struct {
	Name, Scenario  string
	Count, Matching int
	Groups          []group
	MoreGroups      int
	Letters         []letter
	Notes           []string
}

type group struct {
	Key, Handle string
	Count       int
	Chosen      bool
}

type letter struct {
	Handle, Label, ID string
	Headers           [][2]string
	MoreHeaders       int
}

// trouble is an error in the guide's own words. Any other could name the login.
type trouble string

func (t trouble) Error() string { return string(t) }

func explain(err error) string {
	own, isOwn := errors.AsType[trouble](err)
	switch {
	case err == nil || isOwn:
		return string(own)
	case errors.Is(err, messaging.ErrCannotManage):
		return "Your login may not list the broker's queues. In a terminal, use `lab queue browse`."
	default:
		return "The dead letters cannot be read: the broker is down, or does not answer. `lab queue browse` says why."
	}
}

// onDeadLetters runs a look at the DLQs of the request's namespace. It outlives a cancelled request, so that held letters are given back.
func (s *server) onDeadLetters(r *http.Request, look func(context.Context, queuetool.Tool, order.Namespace, map[string]messaging.Counts) error) error {
	namespace, err := order.NewNamespace(s.Prefix, cmp.Or(r.FormValue("namespace"), append(s.recent(), "default")[0]))
	if err != nil {
		return trouble("That is not a namespace. Choose one from the list.")
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	if err := r.Context().Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.lifetime, lookTimeout)
	defer cancel()
	broker, err := s.Connect(ctx)
	if err != nil {
		return err
	}
	defer broker.Close()
	queues, err := broker.Queues(ctx, func(queue string) bool {
		lane, target, _ := order.ParseQueue(queue)
		return lane.Namespace == namespace && target == order.DLQ
	})
	if err != nil {
		return err
	}
	for name, counts := range queues {
		if counts.Visible > deepestDLQ {
			return trouble(fmt.Sprintf("This panel reads up to %d letters, and there are %d. Use `lab queue browse %s`.", deepestDLQ, counts.Visible, name))
		}
	}
	return look(ctx, queuetool.Tool{Broker: broker, Say: func(string, ...any) {}}, namespace, queues)
}

func (s *server) letters(w http.ResponseWriter, r *http.Request) {
	p := panel{By: strings.TrimSpace(r.FormValue("by"))}
	by, err := p.grouping(r.Header.Get(askedHeader) != "")
	if err == nil {
		err = s.onDeadLetters(r, func(ctx context.Context, tool queuetool.Tool, namespace order.Namespace, queues map[string]messaging.Counts) error {
			p.Namespace = namespace.Name()
			for _, name := range slices.Sorted(maps.Keys(queues)) {
				if queues[name].Total() == 0 {
					continue
				}
				if err := p.add(ctx, tool, name, by, r.FormValue("group")); err != nil {
					return err
				}
			}
			return nil
		})
	}
	p.Trouble = explain(err)
	slices.Sort(p.Paths)
	p.Paths = slices.Compact(p.Paths)
	s.render(w, "letters.html", p)
}

// grouping is nil when the reader has picked no field.
func (p *panel) grouping(mayReadBodies bool) (*queuetool.Expression, error) {
	switch {
	case p.By == "":
		return nil, nil
	case len(p.By) > longestText || !groupPath.MatchString(p.By):
		return nil, trouble("That is not a path. Type one such as `headers.batch` or `body.customer`; for jq, use `lab queue browse`.")
	case strings.HasPrefix(p.By, "body.") && !mayReadBodies:
		return nil, trouble("Grouping by a body's field reads every body. Press Group to do that once.")
	case strings.HasPrefix(p.By, "body."):
		p.ReadAt = time.Now().Format(time.TimeOnly)
	}
	return queuetool.ParseExpression("Group by", p.By)
}

// add lists one queue's groups, and its first letters: those of the chosen group, if it has that.
func (p *panel) add(ctx context.Context, tool queuetool.Tool, queue string, by *queuetool.Expression, chosen string) error {
	lane, _, _ := order.ParseQueue(queue)
	q := deadLetters{Name: queue, Scenario: lane.Scenario}
	tool.Say = func(format string, args ...any) {
		if note := fmt.Sprintf(format, args...); !slices.Contains(q.Notes, note) {
			q.Notes = append(q.Notes, note)
		}
	}
	if by != nil {
		groups, _, err := tool.Groups(ctx, queue, queuetool.Filter{}, by)
		if err != nil {
			return err
		}
		q.MoreGroups = max(0, len(groups)-mostGroups)
		for _, g := range groups[:len(groups)-q.MoreGroups] {
			q.Groups = append(q.Groups, group{Key: clipped(g.Key, longestText), Handle: handleOf(g.Key), Count: g.Count, Chosen: handleOf(g.Key) == chosen})
		}
	}
	narrowed := slices.ContainsFunc(q.Groups, func(g group) bool { return g.Chosen })
	_, err := tool.Each(ctx, queue, queuetool.BrowseOptions{Body: narrowed && p.ReadAt != ""}, func(m messaging.Stored) {
		q.Count++
		if narrowed {
			if key, _ := by.Key(ctx, m); handleOf(key) != chosen { // A path cannot fail.
				return
			}
		}
		if q.Matching++; q.Matching <= mostLetters {
			q.Letters = append(q.Letters, p.letterOf(m))
		}
	})
	p.Queues = append(p.Queues, q)
	return err
}

func (p *panel) letterOf(m messaging.Stored) letter {
	l := letter{
		Handle: handleOf(m.BrokerID), Label: clipped(cmp.Or(m.Headers[order.BusinessID], "no business ID"), longestText),
		ID: clipped(cmp.Or(m.ID, event.Unknown), longestText), MoreHeaders: max(0, len(m.Headers)-mostHeaders),
	}
	for _, name := range slices.Sorted(maps.Keys(m.Headers))[:len(m.Headers)-l.MoreHeaders] {
		l.Headers = append(l.Headers, [2]string{clipped(name, longestText), clipped(m.Headers[name], longestText)})
		if path := "headers." + name; len(path) <= longestText && groupPath.MatchString(path) {
			p.Paths = append(p.Paths, path)
		}
	}
	return l
}

// handleOf stands for a sender's text, of any length, in a request.
func handleOf(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

// clipped shortens a sender's text, and spells out what would be invisible or turn the line round.
func clipped(text string, most int) string {
	if len(text) <= most {
		return event.Printable(text)
	}
	return fmt.Sprintf("%s… (%d bytes in all)", event.Printable(strings.ToValidUTF8(text[:most], "")), len(text))
}
