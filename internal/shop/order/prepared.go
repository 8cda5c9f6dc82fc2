package order

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"

	"acklab/internal/event"
	"acklab/internal/messaging"
)

// Node names the namespace's transaction manager, which ends each of its global transaction IDs with
// that, and recovers no others. Narayana allows 28 bytes.
func (n Namespace) Node() string { return fmt.Sprintf("lab-%.10x", sha256.Sum256([]byte(n))) }

// Prepared is one of a namespace's transactions in the broker's list.
type Prepared struct {
	event.Subject
	Xid []byte
	UID []byte // what starts the global transaction ID
}

// PreparedIn lists the transactions that the namespace's manager has left prepared on the broker.
// One without XA has none.
func PreparedIn(ctx context.Context, admin messaging.Admin, namespace Namespace) ([]Prepared, error) {
	const uidBytes, formatBytes = 28, 4
	xa, hasXA := admin.(messaging.XAAdmin)
	if !hasXA {
		return nil, nil
	}
	all, err := xa.Prepared(ctx)
	var own []Prepared
	for _, transaction := range all {
		ids, ours := bytes.CutSuffix(transaction.Xid[:max(0, len(transaction.Xid)-formatBytes)], []byte(namespace.Node()))
		if !ours || len(ids) < uidBytes {
			continue
		}
		var headers map[string]string
		if len(transaction.Messages) > 0 {
			headers = transaction.Messages[0]
		}
		own = append(own, Prepared{
			event.SubjectOf(func(key string) string { return headers[key] }), transaction.Xid, ids[len(ids)-uidBytes:],
		})
	}
	return own, err
}

// RollBackPrepared ends those transactions, which would otherwise outlive the namespace's queues.
func RollBackPrepared(ctx context.Context, admin messaging.Admin, namespace Namespace) error {
	prepared, err := PreparedIn(ctx, admin, namespace)
	if err != nil {
		return err
	}
	for _, transaction := range prepared {
		if err := admin.(messaging.XAAdmin).RollBackPrepared(ctx, transaction.Xid); err != nil {
			return err
		}
	}
	return nil
}
