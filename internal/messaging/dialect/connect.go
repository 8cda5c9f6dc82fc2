// Package dialect holds each broker's way of doing things over STOMP. No other
// package knows a broker's quirks.
package dialect

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"acklab/internal/broker/protocol"
	"acklab/internal/messaging"
	"acklab/internal/stomp"
)

const oldestArtemisMinor = 33

func isBeforeOldestArtemis(version string) bool {
	var major, minor int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	return err == nil && (major < 2 || major == 2 && minor < oldestArtemisMinor)
}

// Connect logs in and picks the dialect by the name that the broker gives.
func Connect(ctx context.Context, endpoint stomp.Endpoint) (messaging.Broker, error) {
	conn, err := messaging.Dial(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	switch name, version, _ := strings.Cut(conn.Server, "/"); name {
	case protocol.ServerName:
		return &builtin{holdings: holdings{}, conn: conn}, nil
	case "ActiveMQ-Artemis":
		if isBeforeOldestArtemis(version) {
			conn.Close()
			return nil, fmt.Errorf("The broker at %s is Artemis %q, and lab needs 2.%d or later to set a queue's policy. "+
				"Upgrade it, or run `lab broker start`.", endpoint, strings.Fields(version)[0], oldestArtemisMinor)
		}
		return newArtemis(endpoint, conn), nil
	default:
		conn.Close()
		return nil, fmt.Errorf("The broker at %s is %q, which lab does not know: a frame that means retry to one broker "+
			"means discard to another. Use ActiveMQ Artemis, or run `lab broker start`.", endpoint, cmp.Or(conn.Server, "unnamed"))
	}
}
