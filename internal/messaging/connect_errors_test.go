package messaging

import (
	"io"
	"strings"
	"testing"

	"acklab/internal/platform/exit"
	"acklab/internal/stomp"
)

func TestEachFailureToConnectHasItsOwnWords(t *testing.T) {
	for phrase, kind := range map[string]error{
		"cannot be looked up (EOF)":    stomp.ErrLookup,
		"timed out after 10s":          stomp.ErrDialTimeout,
		"`lab broker start`":           stomp.ErrNoListener,
		"cannot be reached (EOF)":      stomp.ErrUnreachable,
		"--ca-file":                    stomp.ErrCertificate,
		"does not answer with TLS":     stomp.ErrNotTLS,
		"needs stomp+ssl://":           stomp.ErrNotSTOMP,
		"refused the login (EOF)":      stomp.ErrLogin,
		"refused the connection (EOF)": stomp.ErrRefused,
	} {
		err := explainDial(stomp.Loopback(1, "", ""), stomp.DialError{Kind: kind, Cause: io.EOF})
		if !strings.Contains(err.Error(), phrase) || exit.CodeOf(err) != exit.NoBroker {
			t.Errorf("%v gave %v", kind, err)
		}
	}
}
