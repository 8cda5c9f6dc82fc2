// Package ackmodes is the worked answer to the ack-modes exercise.
package ackmodes

import "acklab/internal/kit"

// HandleBatch gets several deliveries at once, in individual mode.
func HandleBatch(session kit.BatchSession, orders []*kit.Order) error {
	for _, order := range orders {
		if err := session.Work(order); err != nil {
			continue // Left unacknowledged, it goes back when the session closes.
		}
		if err := session.Acknowledge(order); err != nil {
			return err
		}
	}
	return nil
}
