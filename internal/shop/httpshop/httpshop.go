// Package httpshop is the shop as a web service: where the work of a worker in any language takes effect.
package httpshop

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"acklab/internal/event"
	"acklab/internal/shop/ledger"
	"acklab/internal/shop/worker"
)

const maxBody = 1 << 20

// Order is one that a request is about.
type Order struct {
	event.Subject
	Declined bool // its card is
}

// Config shapes a shop.
type Config struct {
	Find   func(path string, body []byte) []Order // the orders that a request is about
	Ledger *ledger.Ledger                         // optional; keeps effects and keys beyond this run
	Emit   event.Sink                             // takes a WORK or a FAILED for each call

	// Outbox is optional. It serves the paths that start with /outbox.
	Outbox http.Handler
	// Intercept is optional. It stands between a request and its work, and returns the status to answer with.
	Intercept func(call Call, work func() int) int
}

// Call is a request for work.
type Call struct {
	Orders   []Order
	Endpoint string          // its method and its path, less any identifiers
	Shop     string          // the URL of the entrance that it came by
	Gone     <-chan struct{} // closes if the caller hangs up
}

// NoAnswer is a status that drops the connection.
const NoAnswer = 0

// Visits is what the shop has seen of one order.
type Visits struct {
	Calls   int
	Effects int  // at the endpoint that had the most
	Keyed   bool // some call had an Idempotency-Key
	Status  int  // of the last answer

	ByEndpoint    map[string]int // its effects at each
	firstEndpoint string
}

// Shop is a running shop. It is safe for concurrent use.
type Shop struct {
	Config
	URL string // with no trailing slash

	server *http.Server
	mu     sync.Mutex
	visits map[string]*Visits
	keys   map[[2]string]bool // by endpoint and key
	stray  string
}

// Open serves on a free loopback port.
func Open(config Config) (s *Shop, err error) {
	s = &Shop{Config: config, visits: map[string]*Visits{}, keys: map[[2]string]bool{}}
	s.server = &http.Server{
		Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
	}
	s.URL, err = s.AddEntrance()
	return s, err
}

// AddEntrance serves on one more port, by which a second caller can be told from the first.
func (s *Shop) AddEntrance() (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("No loopback port can be opened for the shop (%w). Check this machine's firewall.", err)
	}
	go func() { _ = s.server.Serve(listener) }()
	return "http://" + listener.Addr().String(), nil
}

// Close ends the shop. No work takes effect after it.
func (s *Shop) Close() {
	_ = s.server.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys = nil
}

// Visits reports on one business ID.
func (s *Shop) Visits(businessID string) Visits {
	s.mu.Lock()
	defer s.mu.Unlock()
	visits := *s.visitsOf(businessID)
	visits.ByEndpoint = maps.Clone(visits.ByEndpoint)
	return visits
}

func (s *Shop) visitsOf(businessID string) *Visits {
	if s.visits[businessID] == nil {
		s.visits[businessID] = &Visits{ByEndpoint: map[string]int{}}
	}
	return s.visits[businessID]
}

// Stray describes the last request that was about no order; "" if there was none.
func (s *Shop) Stray() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stray
}

func (s *Shop) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case r.Header.Get("Origin") != "": // A web page could otherwise place effects in a student's evidence.
		answer(w, http.StatusForbidden, "the shop takes no calls from web pages")
	case tooLarge:
		answer(w, http.StatusRequestEntityTooLarge, "a body may take at most 1 MiB")
	case err != nil: // The caller died in mid-request, so nothing happens.
		answer(w, http.StatusBadRequest, "the request is incomplete")
	case s.Outbox != nil && strings.HasPrefix(r.URL.Path, "/outbox"):
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.Outbox.ServeHTTP(w, r)
	case s.Ledger != nil && r.Method == http.MethodGet && r.URL.Path == "/last-applied":
		s.serveLastApplied(w, r.URL.Query().Get("orderId"))
	case r.Method != http.MethodPost && r.Method != http.MethodPut && r.Method != http.MethodPatch:
		answer(w, http.StatusOK, "nothing was done: work needs POST, PUT or PATCH")
	default:
		s.serveWork(w, r, body)
	}
}

// serveLastApplied answers with the sequence number of the order's event that took effect last; 0 for none.
func (s *Shop) serveLastApplied(w http.ResponseWriter, orderID string) {
	switch sequence, err := s.Ledger.LastApplied(orderID); {
	case orderID == "":
		answer(w, http.StatusBadRequest, "name the order, as in /last-applied?orderId=parcel")
	case err != nil:
		answer(w, http.StatusServiceUnavailable, err.Error())
	default:
		_, _ = fmt.Fprint(w, sequence) // A caller that has gone needs no answer.
	}
}

func (s *Shop) serveWork(w http.ResponseWriter, r *http.Request, body []byte) {
	orders := s.Find(r.URL.RequestURI(), body)
	if len(orders) == 0 {
		s.mu.Lock()
		s.stray = fmt.Sprintf("%s %.80q with the body %.80q", r.Method, r.URL.Path, body)
		s.mu.Unlock()
		answer(w, http.StatusBadRequest, "neither the path nor the body holds a business ID")
		return
	}
	key := r.Header.Get("Idempotency-Key")
	work := func() int { return s.work(orders, endpointOf(r), key) }
	var status int
	if s.Intercept != nil {
		entrance := fmt.Sprint("http://", r.Context().Value(http.LocalAddrContextKey))
		status = s.Intercept(Call{orders, endpointOf(r), entrance, r.Context().Done()}, work)
	} else {
		status = work()
	}
	s.mu.Lock()
	for _, o := range orders {
		v := s.visitsOf(o.BusinessID)
		v.Calls, v.Status, v.Keyed = v.Calls+1, status, v.Keyed || key != ""
	}
	s.mu.Unlock()
	if status == NoAnswer {
		panic(http.ErrAbortHandler) // This is how a handler hangs up.
	}
	answer(w, status, map[int]string{
		http.StatusOK: "done", http.StatusPaymentRequired: "the card is declined",
		http.StatusServiceUnavailable: "nothing happened; try again later",
	}[status])
}

func answer(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"message": message})
}

// identifier is a part of a path that names one thing, not one kind of work. v1 and s3 are too short for it.
var identifier = regexp.MustCompile(`^(?:\d+|[^/]*\d[^/]{3,}|[^/]{3,}\d[^/]*)$`)

// endpointOf leaves identifiers out, or a worker that puts a new one in each path would never repeat itself.
func endpointOf(r *http.Request) string {
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	for i, part := range parts {
		if identifier.MatchString(part) && (i > 0 || len(part) > longestStepName) {
			parts[i] = "*"
		}
	}
	return r.Method + " " + strings.Join(parts, "/")
}

// longestStepName lets a path begin with a name such as step1.
const longestStepName = 8

// work remembers a key only together with its effect.
func (s *Shop) work(orders []Order, endpoint, key string) (status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.keys == nil {
		return http.StatusServiceUnavailable
	}
	if i := slices.IndexFunc(orders, func(o Order) bool { return o.Declined }); i >= 0 {
		s.Emit(event.Of(event.Failed{Subject: orders[i].Subject, Reason: worker.ErrDeclined.Error()}))
		return http.StatusPaymentRequired
	}
	repeat := key != "" && s.keys[[2]string{endpoint, key}]
	for _, o := range orders {
		if err := s.apply(o, endpoint, key, repeat); err != nil {
			s.Emit(event.Of(event.Failed{Subject: o.Subject, Reason: err.Error()}))
			return http.StatusServiceUnavailable
		}
	}
	s.keys[[2]string{endpoint, key}] = true
	return http.StatusOK
}

// apply announces only an order's first endpoint: to evidence, a second WORK is a repeat.
func (s *Shop) apply(o Order, endpoint, key string, repeat bool) error {
	v := s.visitsOf(o.BusinessID)
	v.firstEndpoint = cmp.Or(v.firstEndpoint, endpoint)
	announced := endpoint == v.firstEndpoint
	if announced && !repeat && s.Ledger != nil {
		applied, err := s.Ledger.Apply(ledger.Entry{BusinessID: o.BusinessID, Name: o.Order, MessageID: event.Unknown}, key)
		if err != nil {
			return err
		}
		repeat = !applied
	}
	effect := event.Duplicate
	if !repeat {
		effect = event.Applied
		v.ByEndpoint[endpoint]++
		v.Effects = max(v.Effects, v.ByEndpoint[endpoint])
	}
	if announced {
		s.Emit(event.Of(event.Work{Subject: o.Subject, Effect: effect}))
	}
	return nil
}
