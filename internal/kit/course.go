package kit

// Course is one set of answers: the student's, or the worked ones.
type Course struct {
	Training bool // these are the student's

	Handle Handler // s05 and s06 consume
	Replay Handler
}
