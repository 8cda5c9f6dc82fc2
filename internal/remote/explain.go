package remote

import (
	"errors"
	"os"

	"acklab/internal/platform/exit"
)

// Explain gives a DialError an exit code, and says what to try next. Any other error stays as it is.
func Explain(to Endpoint, err error) error {
	failure, isDial := errors.AsType[DialError](err)
	if !isDial {
		return err
	}
	const check = "check --broker and LAB_BROKER"
	timeout, broker := to.Patience(), "a STOMP broker"
	if to.AMQP {
		broker = "an AMQP 1.0 broker"
	}
	switch kind, cause := failure.Kind, failure.Cause; {
	case errors.Is(kind, ErrLookup):
		return exit.Errorf(exit.NoBroker, "The host name of %s cannot be looked up (%v). Join its network or VPN, or %s.",
			to, cause, check)
	case errors.Is(kind, ErrDialTimeout):
		return exit.Errorf(exit.NoBroker,
			"Connecting to %s timed out after %v. Its machine may be off, or behind a firewall or VPN; or %s.",
			to, timeout, check)
	case errors.Is(kind, ErrNoListener):
		return exit.Errorf(exit.NoBroker,
			"No broker answers at %s: nothing listens on that port. Start one with `lab broker start`, or %s.", to, check)
	case errors.Is(kind, ErrCertificate):
		return exit.Errorf(exit.NoBroker, "The certificate of %s cannot be verified (%v). "+
			"Check the host name, and pass its authority's PEM file with --ca-file.", to, cause)
	case errors.Is(kind, ErrNotTLS):
		return exit.Errorf(exit.NoBroker, "%s does not answer with TLS. Check the port, or use %s:// for a plain one.",
			to, to.Scheme(false))
	case errors.Is(kind, ErrLoginText):
		return exit.Errorf(exit.Usage,
			"The login in the broker URL holds a control character. Check --broker and LAB_BROKER.")
	case errors.Is(kind, ErrRefused):
		return exit.Errorf(exit.NoBroker, "The broker at %s refused the connection (%v).", to, cause)
	case errors.Is(kind, ErrLogin):
		return exit.Errorf(exit.NoBroker,
			"The broker at %s refused the login (%v). Check the user and password in --broker or LAB_BROKER; "+
				"`lab broker url` prints those of your own broker.", to, cause)
	case errors.Is(kind, ErrProtocol) && errors.Is(cause, os.ErrDeadlineExceeded):
		return exit.Errorf(exit.NoBroker, "The program at %s does not answer as %s within %v. "+
			"If it is a busy broker, try again; otherwise check the port.", to, broker, timeout)
	case errors.Is(kind, ErrProtocol):
		return exit.Errorf(exit.NoBroker,
			"The program at %s does not answer as %s. Check the port, and whether it needs %s://.",
			to, broker, to.Scheme(true))
	default:
		return exit.Errorf(exit.NoBroker, "%s cannot be reached (%v). Check the network, or %s.", to, cause, check)
	}
}
