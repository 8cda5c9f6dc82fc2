package stomp

import (
	"bytes"
	"crypto/x509"
	"errors"
	"io/fs"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

// mostPEM is several times a whole system's authorities.
const mostPEM = 4 << 20

// Trusting returns the endpoint with a PEM file's authorities in place of the system's.
func (e Endpoint) Trusting(caFile string) (Endpoint, error) {
	if !e.TLS { // Ignoring the file would send the password in the clear, unawares.
		return e, exit.Errorf(exit.Usage, "A CA file is given, but %s is not a TLS address. "+
			"Use a stomp+ssl:// URL in --broker or LAB_BROKER, or drop --ca-file and LAB_CA_FILE.", e)
	}
	text, err := proc.ReadAtMost(caFile, mostPEM)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return e, exit.Errorf(exit.Usage, "The CA file %s cannot be read (%w). Check the path in --ca-file or LAB_CA_FILE.", caFile, failed.Err)
	}
	e.Roots = x509.NewCertPool()
	if !e.Roots.AppendCertsFromPEM(bytes.TrimPrefix(text, []byte("\ufeff"))) { // Notepad's mark would hide the first line.
		return e, exit.Errorf(exit.Usage, "The CA file %s holds no PEM certificate. "+
			"Give --ca-file or LAB_CA_FILE a UTF-8 text file with a BEGIN CERTIFICATE line.", caFile)
	}
	return e, nil
}
