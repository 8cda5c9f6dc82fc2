package messaging

import (
	"context"
	"slices"
)

// PreparedTransaction is an XA transaction that a broker has promised to commit, and holds until it is told how it
// ends.
type PreparedTransaction struct {
	Xid      []byte              // the branch qualifier, the global transaction ID and four bytes of format ID
	Messages []map[string]string // the headers of those that it sends or receives
	Received []map[string]string // of those, the ones that it receives
}

// ReceivedFrom returns the headers of the messages that the transaction holds on a queue.
func (t PreparedTransaction) ReceivedFrom(queue string) []map[string]string {
	return slices.DeleteFunc(slices.Clone(t.Received), func(headers map[string]string) bool {
		return headers["address"] != queue
	})
}

// XAAdmin is what a broker that has XA adds to Admin.
type XAAdmin interface {
	// Prepared is the broker's own list, oldest first.
	Prepared(ctx context.Context) ([]PreparedTransaction, error)
	// RollBackPrepared ends a transaction without asking its manager.
	RollBackPrepared(ctx context.Context, xid []byte) error
}
