package event

// The events of the incident drill.

// DrillStarted is a DLQ that has been filled.
type DrillStarted struct {
	kind    `event:"DRILL_STARTED"`
	Seed    int    `key:"seed"`
	Letters int    `key:"letters"`
	Queue   string `key:"queue"`
}

// DrillWorked sums up a run of the drill's worker.
type DrillWorked struct {
	kind     `event:"DRILL_WORKED"`
	Worked   int `key:"worked"`
	Rejected int `key:"rejected"`
}

// Mistake counts the orders that went wrong in one way, and names one of them.
type Mistake struct {
	kind    `event:"MISTAKE"`
	Problem string `key:"problem"`
	Count   int    `key:"count"`
	Example string `key:"example"`
}

// Drill is the verdict on a drill.
type Drill struct {
	kind      `event:"DRILL"`
	Recovered int `key:"recovered"`
	Lost      int `key:"lost"`
	Doubled   int `key:"doubled"`
	Remaining int `key:"remaining"`
	Unwanted  int `key:"unwanted"`
	Unsaved   int `key:"unsaved"`
}
