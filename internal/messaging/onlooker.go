package messaging

import "context"

// Onlooker is offered by a broker that gives a body only to a consumer, so that a scan of bodies hides their messages.
type Onlooker interface {
	// BorrowBodies holds only the wanted messages, just long enough to read them. A transfer waits for it.
	// While another client is at work on the queue, it reads none.
	BorrowBodies(ctx context.Context, queue string, wanted func(Stored) bool, visit func(Stored)) error
}
