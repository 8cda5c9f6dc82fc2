package messaging

import (
	"cmp"
	"context"
	"errors"
	"os"

	"acklab/internal/platform/exit"
	"acklab/internal/stomp"
)

const loginTries = 3

// Dial is stomp.Dial, with errors that carry an exit code and say what to try next.
func Dial(ctx context.Context, endpoint stomp.Endpoint) (*stomp.Conn, error) {
	conn, err := stomp.Dial(ctx, endpoint)
	// A busy broker's thread can be stuck, and a new connection gets another. A patience that the user set is kept to.
	for try := 1; try < loginTries && endpoint.ReplyTimeout == 0 && errors.Is(err, stomp.ErrNotSTOMP) &&
		errors.Is(err, os.ErrDeadlineExceeded); try++ {
		conn, err = stomp.Dial(ctx, endpoint)
	}
	if failure, ok := errors.AsType[stomp.DialError](err); ok {
		return nil, explainDial(endpoint, failure)
	}
	return conn, err
}

func explainDial(to stomp.Endpoint, failure stomp.DialError) error {
	const check = "check --broker and LAB_BROKER"
	timeout := cmp.Or(to.ReplyTimeout, stomp.DefaultReplyTimeout)
	switch kind, cause := failure.Kind, failure.Cause; {
	case errors.Is(kind, stomp.ErrLookup):
		return exit.Errorf(exit.NoBroker, "The host name of %s cannot be looked up (%v). Join its network or VPN, or %s.",
			to, cause, check)
	case errors.Is(kind, stomp.ErrDialTimeout):
		return exit.Errorf(exit.NoBroker,
			"Connecting to %s timed out after %v. Its machine may be off, or behind a firewall or VPN; or %s.",
			to, timeout, check)
	case errors.Is(kind, stomp.ErrNoListener):
		return exit.Errorf(exit.NoBroker,
			"No broker answers at %s: nothing listens on that port. Start one with `lab broker start`, or %s.", to, check)
	case errors.Is(kind, stomp.ErrCertificate):
		return exit.Errorf(exit.NoBroker, "The certificate of %s cannot be verified (%v). "+
			"Check the host name, and pass its authority's PEM file with --ca-file.", to, cause)
	case errors.Is(kind, stomp.ErrNotTLS):
		return exit.Errorf(exit.NoBroker, "%s does not answer with TLS. Check the port, or use stomp:// for a plain one.", to)
	case errors.Is(kind, stomp.ErrLoginText):
		return exit.Errorf(exit.Usage,
			"The login in the broker URL holds a control character. Check --broker and LAB_BROKER.")
	case errors.Is(kind, stomp.ErrRefused):
		return exit.Errorf(exit.NoBroker, "The broker at %s refused the connection (%v).", to, cause)
	case errors.Is(kind, stomp.ErrLogin):
		return exit.Errorf(exit.NoBroker,
			"The broker at %s refused the login (%v). Check the user and password in --broker or LAB_BROKER; "+
				"`lab broker url` prints those of your own broker.", to, cause)
	case errors.Is(kind, stomp.ErrNotSTOMP) && errors.Is(cause, os.ErrDeadlineExceeded):
		return exit.Errorf(exit.NoBroker, "The program at %s does not answer as a STOMP broker within %v. "+
			"If it is a busy broker, try again; otherwise check the port.", to, timeout)
	case errors.Is(kind, stomp.ErrNotSTOMP):
		return exit.Errorf(exit.NoBroker,
			"The program at %s does not answer as a STOMP broker. Check the port, and whether it needs stomp+ssl://.", to)
	default:
		return exit.Errorf(exit.NoBroker, "%s cannot be reached (%v). Check the network, or %s.", to, cause, check)
	}
}
