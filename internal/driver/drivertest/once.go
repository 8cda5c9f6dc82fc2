package drivertest

import "acklab/internal/messaging"

func aBatchArrivesOnceAndARehearsalNever(s Fixture) {
	mine, err := s.Broker.Identity(s.Context())
	must(s.T, err)
	others, err := s.Observer.Identity(s.Context())
	must(s.T, err)
	same(s, "the identity", others, mine)
	for number, id := range []string{"a", "b"} {
		out := s.outgoing(id).Keyed(s.Group + id)
		out.From = "home"
		batch := messaging.Batch{Run: s.Group, Number: number, Sends: []messaging.Outgoing{out}}
		_, err := s.Broker.Rehearse(append(batch.Sends, s.outgoing("only rehearsed")))
		must(s.T, err)
		must(s.T, s.Broker.SendOnce(s.Context(), batch))
		d := s.Expect(id, 1)
		same(s, "its origin", d.From, "home")
		s.Commit(d)
		must(s.T, s.Observer.SendOnce(s.Context(), batch))
	}
	must(s.T, s.Broker.EndRun(s.Context(), s.Group))
	s.Drain()
}
