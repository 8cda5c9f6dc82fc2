//go:build full

package e2e

import (
	"fmt"
	"net"
	"os"
	"sync/atomic"
)

var portsTried atomic.Int64

// FreePort is a loopback port that stays free: it lies below those that the system hands out.
func FreePort() (port string, err error) {
	for range 100 {
		port = fmt.Sprint(20000 + (int64(os.Getpid())*100+portsTried.Add(1))%10000)
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return port, listener.Close()
		}
	}
	return "", err
}
