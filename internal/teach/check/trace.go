package check

import (
	"context"

	"acklab/internal/event"
	"acklab/internal/host/home"
	"acklab/internal/shop/order"
)

// followTrace emits nothing, because the brokers keep no trace.
func followTrace(context.Context, home.Home, order.Lane, event.Sink) (catchUp func()) {
	return func() {}
}
