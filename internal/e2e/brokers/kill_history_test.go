package brokers_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"acklab/internal/remote"
)

// knowledge is what a client knows about a request.
type knowledge string

const (
	confirmed  knowledge = "confirmed" // it took effect
	refused    knowledge = "refused"   // it did not: the broker said no, or the client aborted it
	unanswered knowledge = "unknown"   // either is right, but nothing in between
)

func knowledgeFrom(err error) knowledge {
	if _, no := errors.AsType[remote.Refusal](err); no {
		return refused
	} else if err != nil {
		return unanswered
	}
	return confirmed
}

// killAttempts is the policy's limit: low enough that kills meet dead-lettering too.
const killAttempts = 3

// jobHistory is all that clients saw of one persistent message.
type jobHistory struct {
	send      knowledge // "" when this history never sent it
	attempts  []int     // the count on each delivery, in order
	commits   []jobCommit
	waiting   int    // copies that the audit found on its queue
	dead      int    // and on the DLQ
	published [2]int // and with each subscriber to the error topic
}

// jobCommit is one transaction that acknowledges a delivery and sends two results.
type jobCommit struct {
	attempt int
	verdict knowledge
	results [2]int // copies that the audit found
}

func (j *jobHistory) commitOf(attempt int) *jobCommit {
	i := slices.IndexFunc(j.commits, func(c jobCommit) bool { return c.attempt == attempt })
	if i < 0 {
		i, j.commits = len(j.commits), append(j.commits, jobCommit{attempt: attempt})
	}
	return &j.commits[i]
}

// anomaly names the first promise that the history breaks, or is "".
func (j *jobHistory) anomaly() string {
	last := 0
	for _, attempt := range j.attempts {
		if attempt <= last {
			return "an attempt was forgotten"
		}
		last = attempt
	}
	left := j.waiting + j.dead + j.published[0]
	places := left
	for _, c := range j.commits {
		applied := c.results[0] > 0
		switch {
		case c.results[0] != c.results[1]:
			return "a transaction was split between its sends"
		case c.verdict == confirmed && !applied:
			return "a confirmed commit lost its sends"
		case applied && c.verdict != confirmed && c.verdict != unanswered:
			return "a refused transaction took effect"
		case applied && (c.attempt < last || left > 0):
			return "a committed message came back"
		}
		places += c.results[0]
	}
	switch {
	case j.published[0] != j.published[1]:
		return "only one subscriber got its letter"
	case last > killAttempts:
		return "it was delivered past its limit"
	case places > 1:
		return "it was doubled"
	case places == 0 && (j.send == confirmed || last > 0):
		return "it was lost"
	case places == 1 && j.send != confirmed && j.send != unanswered:
		return "it was refused or already audited, yet is here"
	default:
		return ""
	}
}

// killHistory collects what concurrent clients see, from one audit to the next.
type killHistory struct {
	mu   sync.Mutex
	jobs map[string]*jobHistory
}

func (h *killHistory) note(job string, change func(*jobHistory)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.jobs[job] == nil {
		h.jobs[job] = &jobHistory{}
	}
	change(h.jobs[job])
}

// close returns the anomalies, adds what happened to the tally, and starts afresh.
func (h *killHistory) close(tally map[string]int) (anomalies []string) {
	for job, j := range h.jobs {
		if anomaly := j.anomaly(); anomaly != "" {
			anomalies = append(anomalies, fmt.Sprintf("%s: %s: %+v", job, anomaly, *j))
		}
		tally["sends "+string(j.send)]++
		tally["deliveries"] += len(j.attempts)
		tally["dead letters"] += j.dead
		tally["published letters"] += j.published[0]
		for _, c := range j.commits {
			tally["commits "+string(c.verdict)]++
			if c.verdict == unanswered {
				tally["commits unknown yet applied"] += c.results[0]
			}
		}
	}
	clear(h.jobs)
	slices.Sort(anomalies)
	return anomalies
}

// A checker that sees nothing would pass any broker.
func TestTheKillHistorySeesEachAnomaly(t *testing.T) {
	both, one, none := [2]int{1, 1}, [2]int{1, 0}, [2]int{}
	for _, c := range []struct {
		want string
		job  jobHistory
	}{
		{"", jobHistory{send: unanswered}},
		{"", jobHistory{send: unanswered, attempts: []int{2}, waiting: 1}},
		{"", jobHistory{send: confirmed, attempts: []int{1, 3}, dead: 1}},
		{
			"", jobHistory{
				send: confirmed, attempts: []int{1, 2}, commits: []jobCommit{{1, unanswered, none}, {2, unanswered, both}},
			},
		},
		{"was lost", jobHistory{send: confirmed}},
		{"was lost", jobHistory{send: confirmed, attempts: []int{1}, commits: []jobCommit{{1, unanswered, none}}}},
		{"doubled", jobHistory{send: confirmed, waiting: 1, dead: 1}},
		{"doubled", jobHistory{send: confirmed, dead: 1, published: both}},
		{"only one subscriber", jobHistory{send: confirmed, published: one}},
		{"forgotten", jobHistory{send: confirmed, attempts: []int{1, 1}, waiting: 1}},
		{"past its limit", jobHistory{send: confirmed, attempts: []int{killAttempts + 1}, waiting: 1}},
		{"split", jobHistory{send: confirmed, attempts: []int{1}, commits: []jobCommit{{1, unanswered, one}}}},
		{"lost its sends", jobHistory{send: confirmed, attempts: []int{1}, commits: []jobCommit{{1, confirmed, none}}}},
		{"took effect", jobHistory{send: confirmed, attempts: []int{1}, commits: []jobCommit{{1, refused, both}}}},
		{"came back", jobHistory{send: confirmed, attempts: []int{1, 2}, commits: []jobCommit{{1, confirmed, both}}}},
		{"came back", jobHistory{send: confirmed, attempts: []int{1}, commits: []jobCommit{{1, unanswered, both}}, dead: 1}},
		{"yet is here", jobHistory{waiting: 1}},
	} {
		if got := c.job.anomaly(); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q, want %q", c.job, got, c.want)
		}
	}
}
