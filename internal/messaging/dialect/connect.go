// Package dialect picks the way of speaking that fits a broker.
package dialect

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"acklab/internal/messaging/artemis"
	"acklab/internal/messaging/builtin"

	"acklab/internal/broker/policy"
	"acklab/internal/broker/protocol"
	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

// Connect logs in and picks the dialect by the name that the broker gives.
func Connect(ctx context.Context, endpoint stomp.Endpoint, naming policy.Naming) (broker messaging.Broker, err error) {
	conn, err := messaging.Dial(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	switch name, _, _ := strings.Cut(conn.Server, "/"); name {
	case protocol.ServerName:
		broker, err = builtin.New(endpoint, conn)
	case "ActiveMQ-Artemis":
		broker, err = artemis.New(endpoint, conn, naming)
	default:
		err = fmt.Errorf("The broker at %s is %q, which lab does not know: a frame that means retry to one broker "+
			"means discard to another. Use ActiveMQ Artemis, or run `lab broker start`.", endpoint, cmp.Or(conn.Server, "unnamed"))
	}
	if err != nil {
		conn.Close()
	}
	return broker, err
}
