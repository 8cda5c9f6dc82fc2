package event

// The events about a class's hand-ins.

// Grade is how far one student came with one station.
type Grade struct {
	kind      `event:"GRADE"`
	Student   string `key:"student"`
	ID        string `key:"id,optional"`
	Station   string `key:"station"`
	Done      int    `key:"done"`
	Steps     int    `key:"steps"`
	Next      int    `key:"next,optional"`
	Quiz      int    `key:"quiz"`
	Questions int    `key:"questions"`
	Exercise  string `key:"exercise,optional"`
	Claimed   string `key:"claimed,optional"` // only after a recheck, which Exercise is then the result of
	Skipped   string `key:"skipped,optional"`
	Mark      *Count `key:"mark,optional"`  // from 0 to 100, in a course with marks
	Basis     string `key:"basis,optional"` // of the mark: own-word or recheck
}

// Missing is somebody on the roster who has no hand-in.
type Missing struct {
	kind    `event:"MISSING"`
	Student string `key:"student"`
	ID      string `key:"id,optional"`
}

// Unreadable is a file that cannot be marked.
type Unreadable struct {
	kind `event:"UNREADABLE"`
	File string `key:"file"`
	Why  string `key:"why"`
}

// Graded sums up a class. With no roster, it is unknown how many are missing.
type Graded struct {
	kind       `event:"GRADED"`
	Students   int   `key:"students"`
	Missing    Count `key:"missing"`
	Unreadable int   `key:"unreadable"`
	Seed       *int  `key:"seed,optional"` // of a recheck
}
