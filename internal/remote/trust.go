package remote

import (
	"bytes"
	"crypto/x509"
	"errors"
	"io/fs"

	"acklab/internal/platform/proc"
)

// mostPEM is several times a whole system's authorities.
const mostPEM = 4 << 20

// Why Trusting failed, when it could read the file.
var (
	ErrPlainEndpoint = errors.New("the endpoint does not use TLS")
	ErrNoCertificate = errors.New("the file holds no PEM certificate")
)

// Trusting returns the endpoint with a PEM file's authorities in place of the system's.
func (e Endpoint) Trusting(caFile string) (Endpoint, error) {
	if !e.TLS { // Ignoring the file would send the password in the clear, unawares.
		return e, ErrPlainEndpoint
	}
	text, err := proc.ReadAtMost(caFile, mostPEM)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return e, failed
	}
	e.Roots = x509.NewCertPool()
	if !e.Roots.AppendCertsFromPEM(bytes.TrimPrefix(text, []byte("\ufeff"))) { // Notepad's mark would hide the first line.
		return e, ErrNoCertificate
	}
	return e, nil
}
