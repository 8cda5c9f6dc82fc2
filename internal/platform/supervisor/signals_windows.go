package supervisor

// HasSignals is false on a system that can only kill a whole tree.
const HasSignals = false

// Terminate does nothing on Windows.
func (t *Tree) Terminate() {}

// Freeze does nothing on Windows.
func (t *Tree) Freeze() {}

// HasChildren is false on Windows, where they cannot be killed alone.
func (t *Tree) HasChildren() bool { return false }

// KillChildren does nothing on Windows.
func (t *Tree) KillChildren() {}
