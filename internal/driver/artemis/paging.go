package artemis

import (
	"context"
	"fmt"
)

// paging guards the broker's heap. Before 2.53, a move keeps in memory each paged message that it passes over.
type paging struct {
	*source
	isOnDisk   bool
	budget     int // in bytes of the broker's memory
	passedOver int
}

const releasesPassedMinor = 53

func (s *source) watchPaging(ctx context.Context) (*paging, error) {
	p := &paging{source: s, isOnDisk: s.isPaging && s.Visible > 0}
	var inMemory int
	err := s.manage(ctx, addressAttribute(s.row.Address, "AddressSize", &inMemory))
	const smallest = 32 << 20
	p.budget = max(s.globalMax/2, min(inMemory, s.globalMax), smallest)
	return p, err
}

func (p *paging) atRisk() bool { return p.isOnDisk && isOlderThan(releasesPassedMinor, p.server) }

func (p *paging) passOver(e *entry) { p.passedOver += e.Footprint }

func (p *paging) isOverBudget() bool { return p.atRisk() && p.passedOver > p.budget }

// isTooDeep reports whether the whole queue would be over the budget.
func (p *paging) isTooDeep() bool {
	return p.atRisk() && p.Total()*footprint(p.size/p.Total()) > p.budget
}

func (p *paging) refusal() error {
	return fmt.Errorf("%s is paged to disk, and this Artemis could run out of memory on its way to this message; "+
		"with no consumer there, first replay or discard those before it, or upgrade to 2.%d", p.queue, releasesPassedMinor)
}

// load has the broker read a paged queue into its memory, if that is safe.
func (p *paging) load(ctx context.Context) error {
	if !p.atRisk() || p.isTooDeep() {
		return nil
	}
	p.isOnDisk = false
	return p.manage(ctx, operation("queue."+p.queue, "removeMessages", nothing).slowly())
}
