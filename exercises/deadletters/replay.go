package deadletters

import "acklab/internal/kit"

// Replay gets one dead letter, and sends it back to the orders queue in a state that a worker accepts.
// This part is optional. Check it with: lab check dead-letters --part replay
//
//	letter.Validate()              an error if the order is invalid
//	letter.SetHeader(name, value)  changes a header
//	letter.SetField(name, value)   changes a field of the JSON body; an error if it cannot
//
// The promise that the check judges: Each dead letter leaves the DLQ and becomes exactly one order,
// whatever crashes. An invalid one gets the priorityClass "standard", in its header and its body, and
// nothing else changes. Nothing is shipped or reported.
func Replay(session kit.Session, letter *kit.Order) error {
	// TODO: if the letter is invalid, set "priorityClass" to "standard", in the header and in the body.
	// Leave a valid one as it is.

	session.Send(letter)
	return session.Commit()
}
