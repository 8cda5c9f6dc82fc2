//go:build full

package e2e

import (
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"testing"
)

var portsTried atomic.Int64

// FreePort keeps below the ports that systems give to outgoing connections, one of which could take it
// while a server starts. Each process begins at a place of its own.
func FreePort() (port string, err error) {
	const first, count = 20_000, 12_000
	for range 100 {
		port = fmt.Sprint(first + (int64(os.Getpid())*101+portsTried.Add(1))%count)
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return port, listener.Close()
		}
	}
	return "", err
}

func FreeAddress(t *testing.T) string {
	port, err := FreePort()
	Must(t, err)
	return "127.0.0.1:" + port
}
