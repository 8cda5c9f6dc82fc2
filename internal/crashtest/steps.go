package crashtest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"acklab/internal/event"
	"acklab/internal/platform/proxy"
	"acklab/internal/shop/httpshop"
)

// step is one exchange with the shop or over a link: a request, and its answer.
type step struct {
	place    string // a link's name, or an endpoint of the shop
	atShop   bool
	by       *instance
	gone     <-chan struct{} // at the shop: closes if the worker gives up on it
	wave     *wave           // nil between waves
	named    bool            // its request holds the victim's business ID
	key      string          // the same for the like step of another order; "" if it is not the victim's
	number   int             // among the victim's, from 1
	answered atomic.Bool
	trailing bool // it looks like chatter, but follows one of the victim's on its connection
}

// half is a moment at which a fault can strike a step.
type half string

// A fault either withholds the request, or lets it take effect and withholds the answer.
const (
	request half = BeforeEffect
	answer  half = AfterEffect
)

func (s *step) String() string { return fmt.Sprintf("%d %s", s.number, s.place) }

// habits are what the clean orders showed of the worker. The campaign's mutex guards them.
type habits struct {
	seen      map[string]int  // how often each kind of request came while the clean orders were worked
	chatter   map[string]bool // the kinds that come with no order in hand, such as a pool's tests
	listening bool            // for chatter
	lastStep  time.Time       // over a link, chatter aside

	steps        []*step // of orders that were sent alone
	stepsToCount []int   // for each class: its answered steps, from the first that names the order
	namesOrders  bool    // some request over a link held a business ID
	hasChildren  bool
	timeInHand   time.Duration
	trail        time.Duration // the longest that an effect or an event came after the queue had emptied
	ownQueues    []string      // that it listens on too, as for its retries
}

func newHabits() habits { return habits{seen: map[string]int{}, chatter: map[string]bool{}} }

var (
	word    = regexp.MustCompile(`[A-Za-z_]{4,}|S_\d+`) // PostgreSQL's drivers name a prepared statement so.
	hexWord = regexp.MustCompile(`^[A-Fa-f]+$`)
)

// kindOf is a request less its values, as far as that can be told with no protocol: its words.
func kindOf(place string, request []byte) string {
	const longest = 2000
	kind := []string{place}
	for _, found := range word.FindAll(request[:min(len(request), longest)], -1) {
		if !hexWord.Match(found) {
			kind = append(kind, string(found))
		}
	}
	if len(kind) == 1 {
		kind = append(kind, fmt.Sprint(len(request)))
	}
	return strings.Join(kind, " ")
}

// identify tells a link's step of the victim from chatter. A kind of request that the clean orders made is known by
// that kind, so a test of a connection that comes only now and then shifts no other. Any other is known by its turn.
func (c *campaign) identify(s, previous *step, request []byte) {
	kind := kindOf(s.place, request)
	c.mu.Lock()
	defer c.mu.Unlock()
	h, w := &c.habits, c.armed
	if w == nil && h.listening {
		h.chatter[kind] = true
	}
	s.wave = w
	s.named = w != nil && w.victim != nil && c.IDs.carries(request, w.victim.ID)
	if s.named {
		s.by.setsUpIn = nil
	}
	isChatter := h.chatter[kind] && !s.named
	if !isChatter {
		h.lastStep = time.Now()
	}
	switch {
	case w == nil:
	case w.victim == nil:
		if w.isClean {
			h.seen[kind]++
		}
	case h.namesOrders && s.by.setsUpIn == w: // A pool's set-up is none of the victim's work.
	case isChatter:
		if previous != nil && previous.wave == w && previous.key != "" && !previous.trailing { // as a COMMIT may be
			s.key, s.trailing = previous.key+" and the next", true
			w.add(s)
		}
	case h.seen[kind] > 1:
		s.key = w.nextKey(kind)
		w.add(s)
	default:
		s.key = w.nextKey(s.place)
		w.add(s)
	}
}

// newLinkFilter cuts one connection into steps: each begins when the client writes, after the server has.
func (c *campaign) newLinkFilter(by *instance, link Link) proxy.Filter {
	var mu sync.Mutex
	var previous, unanswered *step
	var asking bool
	return func(direction proxy.Direction, written []byte) proxy.Verdict {
		mu.Lock()
		s, moment := unanswered, answer
		switch {
		case direction == proxy.ToClient:
			unanswered, asking = nil, false
		case asking: // more of the same request
			s = nil
		default:
			s, moment = &step{place: link.Name, by: by}, request
			c.identify(s, previous, written)
			previous, unanswered, asking = s, s, true
		}
		mu.Unlock()
		if s == nil || c.meet(s, moment) {
			return proxy.Pass
		}
		return proxy.Reset
	}
}

// atShop makes a step of a call. A failure is a 503 before the work, and after it an answer that never comes.
func (c *campaign) atShop(call httpshop.Call, work func() int) int {
	s := &step{place: call.Endpoint, atShop: true, by: c.first, gone: call.Gone}
	c.mu.Lock()
	if call.Shop != c.first.shopURL {
		s.by = c.second
	}
	if s.wave = c.armed; s.wave != nil && s.wave.victim != nil {
		s.named = slices.ContainsFunc(call.Orders, func(o httpshop.Order) bool { return o.BusinessID == s.wave.victim.ID })
	}
	if s.named {
		s.key = s.wave.nextKey(s.place)
		s.wave.add(s)
	}
	c.mu.Unlock()
	if !c.meet(s, request) {
		return http.StatusServiceUnavailable
	}
	status := work()
	if !c.meet(s, answer) {
		return httpshop.NoAnswer
	}
	return status
}

// meet lets the wave's fault have a step. It reports whether the step goes on.
func (c *campaign) meet(s *step, moment half) bool {
	w := s.wave
	if w == nil {
		return true
	}
	s.answered.Store(moment == answer)
	if s.key != "" && moment == request && c.isThorough() {
		c.record(event.Of(event.Call{Subject: w.victim.subject(), To: s.place, Step: s.number}))
	}
	if w.surveys && s.key != "" && moment == request && c.first.current().HasChildren() {
		w.sawChildren.Store(true)
	}
	if meanwhile := w.meanwhile.Load(); meanwhile != nil && w.striking() {
		return (*meanwhile)(s, moment)
	}
	if s.key == "" || !w.takesAim(s, moment) {
		return true
	}
	return w.fault.strike(c, w)
}
