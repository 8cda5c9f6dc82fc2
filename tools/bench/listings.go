package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"time"

	"acklab/internal/shop/order"
)

const unreadListings = 200

// measureListings has as many clients ask for a deep queue's listing and never read it, and times another's command
// meanwhile.
func measureListings(ctx context.Context, r *rig) ([]row, error) {
	b, err := r.start(ctx, builtin)
	if err != nil {
		return nil, err
	}
	endpoint, err := b.box.Endpoint()
	if err == nil {
		err = b.produce(ctx, r.letters)
	}
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, when := range []string{
		"before", fmt.Sprint("with ", unreadListings, " unread listings of ", grouped(r.letters)),
	} {
		for i := 0; len(rows) > 0 && i < unreadListings; i++ {
			socket, err := net.Dial("tcp", endpoint.Host)
			if err != nil {
				return nil, err
			}
			defer socket.Close()
			if _, err := fmt.Fprintf(socket,
				"CONNECT\naccept-version:1.2\nlogin:%s\npasscode:%s\n\n\x00SUBSCRIBE\nid:1\nbrowser:true\ndestination:%s\n\n\x00",
				endpoint.User, endpoint.Password, benchLane.Queue(order.Orders)); err != nil {
				return nil, err
			}
		}
		var times series
		for end := time.Now().Add(r.idle); time.Now().Before(end); {
			c, err := b.lab(ctx, "other", "s05 produce")
			if err != nil {
				return nil, err
			}
			times = append(times, milliseconds(c.wall))
		}
		// Elsewhere than on Linux, the peak reads 0.
		status, _ := os.ReadFile(fmt.Sprint("/proc/", b.owner.OS().Pid, "/status"))
		rows = append(rows,
			row{name: "Another's `produce`, " + when, unit: "ms", byEngine: map[string]series{builtin: times}},
			row{
				name: "The broker's peak memory, " + when, unit: "MiB",
				byEngine: map[string]series{builtin: {float64(parseStatus(string(status)).peakKiB) / 1024}},
			})
	}
	return rows, nil
}
