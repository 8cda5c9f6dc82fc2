package remote

import (
	"io"
	"strings"
	"testing"

	"acklab/internal/platform/exit"
)

func TestEachFailureToConnectHasItsOwnWords(t *testing.T) {
	for phrase, kind := range map[string]error{
		"cannot be looked up (EOF)":    ErrLookup,
		"timed out after 10s":          ErrDialTimeout,
		"`lab broker start`":           ErrNoListener,
		"cannot be reached (EOF)":      ErrUnreachable,
		"--ca-file":                    ErrCertificate,
		"does not answer with TLS":     ErrNotTLS,
		"needs stomp+ssl://":           ErrProtocol,
		"refused the login (EOF)":      ErrLogin,
		"refused the connection (EOF)": ErrRefused,
	} {
		err := Explain(Loopback(1, "", ""), DialError{Kind: kind, Cause: io.EOF})
		if !strings.Contains(err.Error(), phrase) || exit.CodeOf(err) != exit.NoBroker {
			t.Errorf("%v gave %v", kind, err)
		}
	}
}
