package event

// The events about this machine and its broker.

// BrokerReady says that the broker serves.
type BrokerReady struct {
	kind   `event:"BROKER_READY"`
	Engine string `key:"engine"`
	URL    string `key:"url"`
}

// BrokerStatus describes the lab home's broker.
type BrokerStatus struct {
	kind   `event:"BROKER_STATUS"`
	State  string `key:"state"`
	Engine string `key:"engine,optional"`
	URL    string `key:"url,optional"`
	Home   string `key:"home"`
}

// BrokerStopped is a clean end.
type BrokerStopped struct {
	kind   `event:"BROKER_STOPPED"`
	Engine string `key:"engine"`
}

// BrokerCrashed is any other end.
type BrokerCrashed struct {
	kind   `event:"BROKER_CRASHED"`
	Engine string `key:"engine"`
}

// BrokerReset is a lab home that was wiped.
type BrokerReset struct {
	kind `event:"BROKER_RESET"`
	Home string `key:"home"`
}

// BrokerInstalled says where Artemis is, and where it came from.
type BrokerInstalled struct {
	kind   `event:"BROKER_INSTALLED"`
	Engine string `key:"engine"`
	Source string `key:"source"`
	Path   string `key:"path"`
}

// PluginWritten is the plug-in, written for a shared Artemis.
type PluginWritten struct {
	kind    `event:"PLUGIN_WRITTEN"`
	Path    string `key:"path"`
	Artemis string `key:"artemis"`
}

// Check is one of the doctor's findings.
type Check struct {
	kind     `event:"CHECK"`
	Name     string `key:"name"`
	Result   string `key:"result"`
	Measured []Field
}

// Doctor counts the Check events by result.
type Doctor struct {
	kind    `event:"DOCTOR"`
	OK      int `key:"ok"`
	Warn    int `key:"warn"`
	Failed  int `key:"failed"`
	Unknown int `key:"unknown"`
}

// Version names the builds in use.
type Version struct {
	kind     `event:"VERSION"`
	Lab      string `key:"lab"`
	Go       string `key:"go"`
	Platform string `key:"platform"`
	Artemis  string `key:"artemis"`
}

// LogStart opens each writer's part of a log, and is never printed.
type LogStart struct {
	kind      `event:"LOG"`
	Format    int    `key:"format"`
	Command   string `key:"command,optional"`
	Scenario  string `key:"scenario,optional"`
	OwnBroker *bool  `key:"ownBroker"`
	Cleared   string `key:"cleared,optional"` // a namespace that was cleared here, so its earlier lines no longer count
	Via       string `key:"via,optional"`     // the command that was typed, if it is not the scenario's own
	Target    string `key:"target,optional"`  // of such a command: the scenario's queue that it was given
}

// LogEnd closes the log of a command that finished, and is never printed. Without it, or a crash,
// the command may be running still, or may have done more than it logged.
type LogEnd struct {
	kind `event:"END"`
}
