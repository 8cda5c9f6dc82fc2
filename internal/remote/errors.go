// Package remote is what every protocol has in common: where a broker is, a socket to it, and how a request fails.
package remote

import (
	"errors"
	"fmt"
)

// ErrLost marks every failure after which a request may or may not have taken effect.
var ErrLost = errors.New("the connection to the broker was lost")

// Refusal is the broker's no to one request, which therefore did not take effect.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Why a connection or its login failed.
var (
	ErrLookup      = errors.New("the host name cannot be looked up")
	ErrDialTimeout = errors.New("connecting timed out")
	ErrNoListener  = errors.New("nothing listens on the port")
	ErrUnreachable = errors.New("the host cannot be reached")
	ErrCertificate = errors.New("the certificate cannot be verified")
	ErrNotTLS      = errors.New("the peer does not answer with TLS")
	ErrProtocol    = errors.New("the peer does not speak the protocol")
	ErrLoginText   = errors.New("the login holds a control character")
	ErrLogin       = errors.New("the broker refused the login")
	ErrRefused     = errors.New("the broker refused the connection")
)

// DialError is a failure to connect or to log in. It matches both its fields under errors.Is.
type DialError struct {
	Kind  error // one of the errors above
	Cause error // what the network or the broker said; never nil
}

func (e DialError) Error() string { return fmt.Sprintf("%v: %v", e.Kind, e.Cause) }

func (e DialError) Unwrap() []error { return []error{e.Kind, e.Cause} }
