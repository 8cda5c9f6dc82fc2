package deadletters

import "acklab/internal/kit"

// Replay gets one dead letter, and sends it back to the orders queue in a state that a worker accepts.
func Replay(session kit.Session, letter *kit.Order) error {
	if letter.Validate() != nil {
		letter.SetHeader("priorityClass", "standard")
		if err := letter.SetField("priorityClass", "standard"); err != nil {
			return session.Rollback(err)
		}
	}
	// One commit covers the new send and the dead letter's removal.
	session.Send(letter)
	return session.Commit()
}
