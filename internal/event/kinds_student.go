package event

// The events about one student's way through the course.

// StepProgress is how far one step has come.
type StepProgress struct {
	kind    `event:"PROGRESS"`
	Station string `key:"station"`
	Step    int    `key:"step"`
	State   string `key:"state"`
	Title   string `key:"title"`
	Why     string `key:"why,optional"`

	Optional bool `key:"optional,optional"` // it counts for no mark
}

// StationProgress counts a station's steps. Steps leaves out the unseen ones.
type StationProgress struct {
	kind     `event:"STATION"`
	Name     string `key:"name"`
	Done     int    `key:"done"`
	Steps    int    `key:"steps"`
	Unseen   int    `key:"unseen"`
	Exercise string `key:"exercise,optional"`
	Skipped  string `key:"skipped,optional"`
}

// Recording says whose record this home keeps.
type Recording struct {
	kind `event:"RECORDING"`
	Name string `key:"name"`
	ID   string `key:"id,optional"`
}

// RecordedRun is a command in the record.
type RecordedRun struct {
	kind      `event:"RAN"`
	Command   string `key:"command"`
	Namespace string `key:"namespace"`
	Events    int    `key:"events"`
	At        string `key:"at"`
}

// RecordedAnswer is an answer in the record.
type RecordedAnswer struct {
	kind     `event:"ANSWER"`
	Station  string `key:"station"`
	Kind     string `key:"kind"`
	Question string `key:"question"`
	Text     string `key:"text"`
	At       string `key:"at"`
}

// Forgotten says that the record is gone.
type Forgotten struct {
	kind    `event:"FORGOTTEN"`
	Existed bool `key:"existed"`
}

// HandIn is a hand-in that has been written.
type HandIn struct {
	kind `event:"HANDIN"`
	Path string `key:"path"`
}
