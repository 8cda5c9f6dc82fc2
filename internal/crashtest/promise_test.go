package crashtest

import "testing"

func TestAFateAgainstAPromise(t *testing.T) {
	once, reports := Promise{Once: true}, Promise{Declined: true}
	for name, c := range map[string]struct {
		promise Promise
		kind    Kind
		fate    Fate
		want    Problem
	}{
		"done":                         {once, Valid, Fate{Effects: 1}, ""},
		"gone with no effect":          {Promise{}, Valid, Fate{}, Lost},
		"repeated after a fault":       {Promise{}, Valid, Fate{Effects: 2, Faults: 1}, ""},
		"repeated for nothing":         {Promise{}, Valid, Fate{Effects: 2}, Doubled},
		"repeated, though once":        {once, Valid, Fate{Effects: 2, Faults: 1}, Doubled},
		"done, but still queued":       {once, Valid, Fate{Effects: 1, Queued: 1}, Stuck},
		"done, but dead":               {once, Valid, Fate{Effects: 1, Dead: 1}, Dead},
		"invalid, and dead":            {once, Invalid, Fate{Dead: 1}, ""},
		"invalid, and dropped":         {once, Invalid, Fate{}, Lost},
		"invalid, and worked":          {once, Invalid, Fate{Effects: 1, Dead: 1}, InvalidWorked},
		"unworkable, and dropped":      {once, Unworkable, Fate{}, Lost},
		"declined, and reported":       {reports, Declined, Fate{Notices: 1}, ""},
		"declined, and nobody told":    {reports, Declined, Fate{}, Unreported},
		"valid, and reported as well":  {reports, Valid, Fate{Effects: 1, Notices: 1}, Misreported},
		"a notice that nobody forbids": {once, Valid, Fate{Effects: 1, Notices: 1}, ""},
	} {
		if got := c.promise.Judge(&Order{Kind: c.kind, Sends: 1}, c.fate); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAServicesOrderIsJudgedByEveryPlaceThatItReaches(t *testing.T) {
	valid, waiting, poison := &Order{Sends: 1}, &Order{Sends: 1, MayWait: true}, &Order{Sends: 1, Kind: Poison}
	for _, c := range []struct {
		order *Order
		fate  Fate
		want  Problem
	}{
		{valid, Fate{Effects: 1, Announcements: 2}, ""},
		{valid, Fate{Effects: 1}, Unannounced},
		{valid, Fate{Effects: 1, Announcements: 1, Unreached: "POST charge"}, Lost},
		{valid, Fate{Announcements: 1}, Lost},
		{waiting, Fate{Dead: 1}, ""},
		{waiting, Fate{Dead: 1, Effects: 1, Unreached: "POST charge"}, ""},
		{waiting, Fate{Dead: 1, Announcements: 1}, Phantom},
		{waiting, Fate{}, Lost},
		{poison, Fate{}, ""},
		{poison, Fate{Dead: 1, Announcements: 1}, ""},
		{poison, Fate{Queued: 1}, Stuck},
	} {
		if got := (Promise{Announces: true}).Judge(c.order, c.fate); got != c.want {
			t.Errorf("%+v with %+v: %q, want %q", *c.order, c.fate, got, c.want)
		}
	}
}
