package e2e

import (
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

func Poison(id string) messaging.Content { return order.New(id, 1, order.Invalid) }
