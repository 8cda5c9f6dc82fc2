package kit

// Course is one set of answers: the student's, or the worked ones.
type Course struct {
	Training bool // these are the student's

	Handle     Handler // s06 consume
	Replay     Handler // replay
	HandleOnce Handler // s09 consume
}
