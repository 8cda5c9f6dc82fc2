package engine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"acklab/internal/home"
	"acklab/internal/remote"
	"acklab/internal/stomp"
)

// choosePort returns the port to listen on, 0 for any, having checked that it is free.
func choosePort(ctx context.Context, record *home.Broker, asked int) (int, error) {
	port := record.Port
	if asked != LastPort {
		port, record.AnyPort = asked, asked == 0
	}
	endpoint := remote.Loopback(port, "", "")
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", endpoint.Host)
	switch {
	case err == nil:
		return port, listener.Close()
	case record.AnyPort:
		return 0, nil
	}
	endpoint.ReplyTimeout = time.Second
	conn, dialErr := stomp.Dial(ctx, endpoint)
	if dialErr == nil {
		conn.Close()
	}
	const fix = "Run `lab broker start --port 0` to take a free one; other lab commands will find it."
	switch {
	case errors.Is(dialErr, remote.ErrProtocol):
		return 0, fmt.Errorf("Port %d is taken by a program that is not a STOMP broker. %s", port, fix)
	case dialErr == nil || errors.Is(dialErr, remote.ErrLogin) || errors.Is(dialErr, remote.ErrRefused):
		return 0, fmt.Errorf("Port %d is taken by another STOMP broker, such as that of another lab home. %s", port, fix)
	default:
		return 0, fmt.Errorf("Port %d cannot be used (%w). %s", port, errors.Unwrap(err), fix)
	}
}
