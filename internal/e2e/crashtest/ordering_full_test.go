//go:build full

package crashtest_test

import (
	"acklab/internal/crashtest"
	"acklab/internal/teach/check"
)

func init() {
	const (
		last    = "last := session.LastApplied(event.OrderID)\n"
		repeat  = "if event.Sequence <= last { return session.Commit() }\n"
		early   = "if event.Sequence > last+1 { return session.Rollback(nil) }\n"
		applied = "if err := session.Apply(event); err != nil { return session.Rollback(err) }\nreturn session.Commit()"
	)
	answers["ordering/worker.go"] = []answer{
		{`switch map[string]int{"created": 0, "paid": 1, "shipped": ` +
			`2}[event.Name] - session.LastApplied(event.OrderID) {` + "\n" +
			"case 0: _ = session.Apply(event); return session.Rollback(nil)\ncase 1, 2: return session.Rollback(nil) }\n" +
			"return session.Commit()", "", ""},
		{last + repeat + applied, check.OutOfOrder, "took effect before its"},
		{last + early + applied, crashtest.Doubled, "took effect 2 times"},
		{
			last + "if event.Sequence != last+1 { return session.Rollback(nil) }\n" + applied, crashtest.Dead,
			"A repeat must be committed",
		},
		{last + "if event.Sequence != last+1 { return session.Commit() }\n" + applied, crashtest.Lost, "must go back"},
		{last + repeat + early + "_ = session.Apply(event)\nreturn session.Commit()", crashtest.Lost, "whose work fails"},
		{last + repeat + early +
			"if session.Apply(event) != nil && event.Sequence == 1 { return session.Rollback(nil) }\n" +
			"return session.Commit()", crashtest.Lost, "whose work fails"},
		{last + "if event.Sequence == last { return session.Commit() }\n" +
			"if event.Sequence != last+1 { return session.Rollback(nil) }\n" + applied,
			crashtest.Dead, "A repeat must be committed"},
		{"if seen[event.OrderID+event.Name] { return session.Commit() }\nseen[event.OrderID+event.Name] = true\n" + applied +
			"}\nvar seen = map[string]bool{}\nfunc _() {", check.OutOfOrder, "took effect before its"},
		{"last := seen[event.OrderID]\n" + repeat + early + "if err := session.Apply(event); " +
			"err != nil { return session.Rollback(err) }\n" +
			"seen[event.OrderID]++\nreturn session.Commit() }\nvar seen = map[string]int{}\nfunc _() {", crashtest.Doubled,
			"after a crash"},
	}
}
