//go:build full

package queuetool_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// newCluster has two brokers that deal what is sent to either evenly between them.
func newCluster(t *testing.T) (nodes []e2e.Production) {
	ports := []string{e2e.FreeAddress(t), e2e.FreeAddress(t)}
	for i, own := range ports {
		nodes = append(nodes, e2e.NewProduction(t, func(etc string) {
			e2e.AddToCore(t, filepath.Join(etc, "broker.xml"), fmt.Sprintf(`
				<acceptors><acceptor name="cluster">tcp://%[1]s</acceptor></acceptors>
				<connectors>
					<connector name="own">tcp://%[1]s</connector><connector name="other">tcp://%[2]s</connector>
				</connectors>
				<cluster-password>secret</cluster-password>
				<cluster-connections><cluster-connection name="both">
					<connector-ref>own</connector-ref>
					<message-load-balancing>STRICT</message-load-balancing>
					<static-connectors><connector-ref>other</connector-ref></static-connectors>
				</cluster-connection></cluster-connections>`, own, ports[1-i]))
		}))
	}
	return nodes
}

func TestAClusterLosesNoLetter(t *testing.T) {
	e2e.LeaveToRelease(t)
	t.Parallel()
	nodes := newCluster(t)
	for way, commands := range waysHome {
		t.Run(way, func(t *testing.T) {
			p, other := nodes[0].For(t), nodes[1].For(t)
			queue, dlq := deadNumbers(p, lettersSent, "{}")
			for _, name := range []string{queue, dlq} {
				other.MakeQueue(name, nil)
				p.Eventually("the other node's "+name, func() bool {
					var remote []string
					p.Manage(&remote, "address."+name, "getRemoteQueueNames")
					return len(remote) > 0
				})
			}
			for _, command := range commands {
				if o := p.Exec("queue " + fmt.Sprintf(command, dlq)); o.Code != exit.OK {
					if !strings.Contains(o.String(), "cluster") {
						t.Errorf("a refusal must name the cluster:\n%s", o)
					}
					break
				}
			}
			p.Eventually("every letter on a node", func() bool {
				return p.Count(queue)+p.Count(dlq)+other.Count(queue)+other.Count(dlq) >= lettersSent
			})
			found := slices.Concat(p.Numbers(queue, dlq), other.Numbers(queue, dlq))
			if slices.Sort(found); !slices.Equal(found, upTo(lettersSent)) {
				t.Errorf("the nodes hold %v", found)
			}
		})
	}
}
