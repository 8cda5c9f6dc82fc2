package evidence

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"acklab/internal/event"
	"acklab/internal/home"
	"acklab/internal/platform/outfile"
	"acklab/internal/platform/proc"
	"acklab/internal/shop/order"
)

// Audit is the XA worker's database at a moment when nothing was prepared. Only Java can read the
// database itself, and a worker can be killed between a commit and its log.
type Audit struct {
	At      time.Time      `json:"at"`
	Charges map[string]int `json:"charges"` // by business ID
}

func auditPath(h home.Home, namespace order.Namespace) string {
	return filepath.Join(h.NamespaceDir(string(namespace)), "xa-audit.json")
}

// Save replaces the namespace's audit.
func (a Audit) Save(h home.Home, namespace order.Namespace) error {
	data, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return outfile.Replace(auditPath(h, namespace), data, 0o600)
}

func (l *Logs) audit() (audit Audit, err error) {
	data, err := proc.ReadFile(auditPath(l.Home, l.Namespace))
	if err == nil {
		err = json.Unmarshal(data, &audit)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return audit, fmt.Errorf("The copy of the database's charges cannot be read (%w). Make a new one: "+
			"lab xa recover --namespace %s", err, l.Namespace.Name())
	}
	return audit, nil
}

// Transactions says which order each XA transaction in the logs was for, by its xid.
func (l *Logs) Transactions() (map[string]event.Subject, error) {
	if err := l.refresh(); err != nil {
		return nil, err
	}
	subjects := map[string]event.Subject{}
	for _, r := range l.runs {
		if r.scenario != order.XA || r.command != Consume {
			continue
		}
		if _, _, err := event.ReadLog(r.path, 0, func(e event.Event) {
			if e.Is(event.Prepare{}) {
				subjects[event.As[event.Branch](e).XID] = event.As[event.Subject](e)
			}
		}); err != nil {
			return nil, err
		}
	}
	return subjects, nil
}

// amendForXA counts as work only what the database has committed, and finds an order that is in doubt.
func (l *Logs) amendForXA(o *Order) {
	if !o.anonymous() && slices.ContainsFunc(o.Steps, func(s OrderStep) bool { return s.Command == Consume }) {
		o.dropEchoes()
		o.applyBranches(followBranches(o.Steps, l.audited.At), l.audited.Charges[o.BusinessID])
	}
}

// dropEchoes removes the broker's trace of lab's own Java worker, which to the broker is just another client.
func (o *Order) dropEchoes() {
	o.Steps = slices.DeleteFunc(o.Steps, func(s OrderStep) bool {
		return s.Command == Client && !s.Is(event.Send{}, event.Report{})
	})
	o.Deliveries = 0
	for _, step := range o.Steps {
		if step.Is(event.Receive{}) && step.ByWorker() {
			o.Deliveries++
		}
	}
}

// branches is what an order's steps say of its transactions.
type branches struct {
	charges   int                   // committed since the audit
	shipments int                   // ever
	confirmed bool                  // the broker committed a receive
	prepared  map[event.Branch]bool // and not ended
	decided   map[string]bool       // by xid
}

func followBranches(steps []OrderStep, audited time.Time) branches {
	b := branches{prepared: map[event.Branch]bool{}, decided: map[string]bool{}}
	uncommitted, promised := 0, map[string]int{} // charges: of the current delivery, and of each prepared xid
	for _, step := range steps {
		branch := event.As[event.Branch](step.Event)
		commits := step.Is(event.Commit{}) ||
			(step.Is(event.Recover{}) && event.As[event.Recover](step.Event).Outcome == event.CommitOutcome)
		b.confirmed = b.confirmed || (commits && branch.Resource == event.BrokerResource)
		switch inDatabase := branch.Resource == event.DatabaseResource; {
		case step.Is(event.Ship{}):
			b.shipments++
		case step.Time.Before(audited):
		case step.Is(event.Receive{}):
			uncommitted = 0
		case step.Is(event.Work{}):
			uncommitted++
		case step.Is(event.Prepare{}):
			b.prepared[branch] = true
			if inDatabase {
				promised[branch.XID], uncommitted = uncommitted, 0
			}
		case step.Is(event.Decision{}):
			b.decided[branch.XID] = true
		case step.Is(event.Commit{}, event.Rollback{}, event.Recover{}):
			if commits && inDatabase && b.prepared[branch] {
				b.charges += promised[branch.XID]
			} else if commits && inDatabase {
				b.charges, uncommitted = b.charges+uncommitted, 0
			}
			delete(b.prepared, branch)
		}
	}
	return b
}

func (o *Order) applyBranches(b branches, audited int) {
	charges := audited + b.charges
	o.Work = max(charges, b.shipments)
	switch {
	case len(b.prepared) > 0:
		o.State, o.Why = InDoubt, b.doubt()
	case charges == 0 && o.State == Done && b.confirmed:
		o.State, o.Why = Lost, "the broker committed its receive, and the database no charge"
	case charges == 0 && o.State == Done:
		o.State, o.Why = Unknown, "it has left the broker, and these logs show no charge that was committed"
	case charges > 0 && o.State == Unknown && b.confirmed:
		o.State, o.Why = Done, ""
	case charges == 0 && strings.HasPrefix(o.Why, "its work was done"):
		o.Why = "its charge was not committed"
	}
	if b.shipments > charges && o.State == Done {
		o.Why = fmt.Sprintf("it was charged %d time(s), but shipped %d times", charges, b.shipments)
	}
}

func (b branches) doubt() string {
	var resources []string
	decision := "these logs show no decision"
	for branch := range b.prepared {
		resources = append(resources, branch.Resource)
		if b.decided[branch.XID] {
			decision = "the decision is to commit"
		}
	}
	slices.Sort(resources)
	return "it is prepared in the " + strings.Join(slices.Compact(resources), " and the ") + ", and " + decision
}
