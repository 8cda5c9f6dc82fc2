//go:build full

package e2e

const (
	Validated = "if err := order.Validate(); err != nil { return session.Rollback(err) }\n"
	Shipped   = "if err := session.Work(order); err != nil { return session.Rollback(err) }\n"
	Charged   = "err := session.WorkOnce(order, order.BusinessID)\n"
	Declined  = "if errors.Is(err, kit.ErrDeclined) { session.Report(order, " +
		"err) } else if err != nil { return session.Rollback(err) }\nreturn session.Commit()"
	Repaired = `if letter.Validate() != nil { _ = letter.SetField("priorityClass", "standard"); ` +
		`letter.SetHeader("priorityClass", "standard") }` + "\n"
	Resent = "session.Send(letter); return session.Commit()"
	Quote  = "kit.Delivery{Priority: 5, TimeToLive: 2000 * time.Millisecond}"
)
