package e2e

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

// NotSTOMP is the address of a web server.
func NotSTOMP(t *testing.T) string {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func (l Lab) AwaitPortClosed() {
	l.Helper()
	l.Eventually("the broker's port close", func() bool {
		conn, err := net.Dial("tcp", l.Endpoint().Host)
		if err == nil {
			_ = conn.Close()
		}
		return err != nil
	})
}
