package rabbitmq

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"
)

// A virtual host is a check's only if it has both the prefix and the description. It is in use while its lock,
// an exclusive queue, is held: the broker frees that when the check's connection ends, however it ends.
const (
	vhostPrefix      = "acklab-check-"
	vhostDescription = "Made by lab check. The next check removes it once its own has ended."
	lockQueue        = "acklab.lock"
)

// claimVirtualHost tries another name if a second check sweeps the new one away before it is locked.
func (b *Broker) claimVirtualHost(ctx context.Context) (err error) {
	if err := b.api.checkLogin(ctx); err != nil {
		return err
	}
	b.sweep(ctx)
	const tries = 5
	for range tries {
		b.vhost = vhostPrefix + strings.ToLower(rand.Text()[:12])
		if err = b.makeVirtualHost(ctx); err == nil {
			if b.conn, err = b.lock(ctx, b.vhost); err == nil {
				return nil
			}
		}
		_ = b.api.removeVirtualHost(context.WithoutCancel(ctx), b.vhost) // It may be gone, or never have been there.
	}
	b.vhost = ""
	return err
}

func (b *Broker) makeVirtualHost(ctx context.Context) error {
	definition := map[string]string{"description": vhostDescription}
	if err := b.api.call(ctx, http.MethodPut, pathOf("vhosts", b.vhost), definition, nil); err != nil {
		return err
	}
	everything := map[string]string{"configure": ".*", "write": ".*", "read": ".*"}
	return b.api.call(ctx, http.MethodPut, pathOf("permissions", b.vhost, b.upstream.User), everything, nil)
}

func (b *Broker) lock(ctx context.Context, vhost string) (*amqp.Connection, error) {
	conn, err := b.dial(ctx, vhost)
	if err != nil {
		return nil, err
	}
	channel, err := conn.Channel()
	if err == nil {
		const durable, autoDelete, exclusive, noWait = false, false, true, false
		_, err = channel.QueueDeclare(lockQueue, durable, autoDelete, exclusive, noWait, ofType("classic"))
	}
	if err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

// sweep removes the virtual hosts of checks that were killed. What it cannot remove is left to a later check.
func (b *Broker) sweep(ctx context.Context) {
	var vhosts []struct{ Name, Description string }
	if err := b.api.call(ctx, http.MethodGet, "/vhosts?disable_stats=true", nil, &vhosts); err != nil {
		return
	}
	for _, vhost := range vhosts {
		if !strings.HasPrefix(vhost.Name, vhostPrefix) || vhost.Description != vhostDescription {
			continue
		}
		if conn, err := b.lock(ctx, vhost.Name); err == nil {
			_ = b.api.removeVirtualHost(ctx, vhost.Name)
			hangUp(conn)
		}
	}
}
