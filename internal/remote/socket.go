package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"net"

	"acklab/internal/platform/proc"
)

// Open connects, with TLS if the endpoint has it. It fails with a DialError.
func Open(ctx context.Context, to Endpoint) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, to.Patience())
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", to.Host)
	if err != nil {
		return nil, networkFailure(err)
	}
	if !to.TLS {
		return socket, nil
	}
	name, _, _ := net.SplitHostPort(to.Host)
	secure := tls.Client(socket, &tls.Config{ServerName: name, RootCAs: to.Roots, MinVersion: tls.VersionTLS12})
	if err = secure.HandshakeContext(ctx); err == nil {
		return secure, nil
	}
	_ = socket.Close()
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, DialError{ErrCertificate, untrusted.Err}
	}
	return nil, DialError{ErrNotTLS, err}
}

func networkFailure(err error) DialError {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return DialError{ErrLookup, errors.New(lookup.Err)}
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return DialError{ErrDialTimeout, err}
	}
	if errors.Is(err, proc.ErrConnectionRefused) {
		return DialError{ErrNoListener, err}
	}
	return DialError{ErrUnreachable, err}
}
