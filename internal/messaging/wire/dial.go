package wire

import (
	"context"
	"errors"
	"os"

	"acklab/internal/platform/exit"
	"acklab/internal/remote"
	"acklab/internal/stomp"
)

const loginTries = 3

// Dial is stomp.Dial, with errors that carry an exit code and say what to try next.
func Dial(ctx context.Context, endpoint remote.Endpoint) (*stomp.Conn, error) {
	if endpoint.AMQP {
		return nil, exit.Errorf(exit.Usage, "Only `lab queue` works over AMQP. "+
			"For this command, give --broker or LAB_BROKER a stomp:// or stomp+ssl:// URL.")
	}
	conn, err := stomp.Dial(ctx, endpoint)
	// A busy broker's thread can be stuck, and a new connection gets another. A patience that the user set is kept to.
	for try := 1; try < loginTries && endpoint.ReplyTimeout == 0 && errors.Is(err, remote.ErrProtocol) &&
		errors.Is(err, os.ErrDeadlineExceeded); try++ {
		conn, err = stomp.Dial(ctx, endpoint)
	}
	return conn, remote.Explain(endpoint, err)
}
