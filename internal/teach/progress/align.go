package progress

import (
	"fmt"
	"slices"
	"time"

	"acklab/internal/platform/exit"
	"acklab/internal/teach/record"
	"acklab/internal/teach/transcript"
	"acklab/internal/teach/worksheet"
)

// task is a worksheet's command that leaves a trace, with what the student made of it.
type task struct {
	*worksheet.Command
	namespace string
	names     []mention

	done    *attempt
	differs string    // how the last attempt went wrong
	tried   time.Time // when it was first run
	last    time.Time // when it was last run, repeats aside
	shown   time.Time // when it first printed something, and so may have given a prediction away

	decidedBy []*record.CommandRun // the runs that changed any of those, or brought in a name
}

// fault says how a run differs from what the worksheet expects; "" if it does not.
func (t *task) fault(a *attempt) (names transcript.Names, fault string) {
	names, fault = t.match(a)
	switch {
	case fault != "":
	case a.Code != nil && *a.Code != t.Code && *a.Code != int(exit.Interrupted):
		fault = fmt.Sprintf("It ended with exit code %d, not %d.", *a.Code, t.Code)
	case len(a.events) == 0 && len(t.Expected) > 0 && (a.Code == nil || *a.Code != t.Code):
		fault = "It printed no event."
	}
	return names, fault
}

// accept counts a run for the task, if it fits. A repeat leaves the first in place.
func (t *task) accept(a *attempt) (fits bool) {
	names, fault := t.fault(a)
	if fault != "" {
		return false
	}
	if t.learn(names) {
		t.decidedBy = append(t.decidedBy, a.CommandRun)
	}
	if t.done == nil {
		t.try(a, "")
	}
	return true
}

func (t *task) try(a *attempt, fault string) {
	if fault == "" || t.differs == "" || (t.shown.IsZero() && len(a.events) > 0) {
		t.decidedBy = append(t.decidedBy, a.CommandRun)
	}
	if t.tried.IsZero() {
		t.tried = a.At
	}
	if t.shown.IsZero() && (fault == "" || len(a.events) > 0) {
		t.shown = a.At
	}
	t.differs, t.last = fault, a.At
	if fault == "" {
		t.done = a
	}
}

// isDistinct is false for a command that any station might have, such as `lab version`.
func (t *task) isDistinct() bool {
	_, named := t.Flag("--namespace")
	return named || t.Is("queue") || isLogged(t.Command)
}

func isDone(t *task) bool { return t.done != nil }

// align takes the runs as they came, and gives each to at most one task.
// ownedElsewhere says whether another station uses a namespace.
func align(tasks []*task, runs []record.CommandRun, ownedElsewhere func(namespace string) bool) {
	linkNames(tasks)
	byNamespace := map[string][]*task{}
	for _, t := range tasks {
		byNamespace[t.namespace] = append(byNamespace[t.namespace], t)
	}
	var unused []*record.CommandRun // since the last run that was used
	for i := range runs {
		if run := &runs[i]; len(run.Words) > 0 && !stopsForOthers(tasks, run) && assign(byNamespace[run.Namespace], run) {
			unused = nil
		} else {
			unused = append(unused, run)
		}
	}
	if next := nextOf(tasks); next != nil {
		blameNamespace(next, unused, slices.ContainsFunc(tasks, isDone), ownedElsewhere)
	}
}

// stopsForOthers reports whether a run stops the broker before this station has given it anything to lose.
// Other stations stop it too.
func stopsForOthers(tasks []*task, run *record.CommandRun) bool {
	return slices.Equal(run.Words, []string{"broker", "stop"}) && len(tasks) > 0 && !tasks[0].Is(run.Words...) &&
		!slices.ContainsFunc(tasks, func(t *task) bool { return !t.tried.IsZero() })
}

// nextOf is the task after the last that is done; nil for none.
func nextOf(tasks []*task) (next *task) {
	for _, t := range slices.Backward(tasks) {
		if t.done != nil {
			break
		}
		next = t
	}
	return next
}

// assign finds a run's task among those of its namespace. The likeliest reading wins: it is the next command,
// or it mends one that went wrong, or it is a repeat, or the student has skipped.
func assign(tasks []*task, run *record.CommandRun) (used bool) {
	named := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return !t.Is(run.Words...) })
	if len(named) == 0 {
		return false
	}
	a, next := attemptOf(run), nextOf(tasks)
	mayBeSkippedTo := func(t *task) bool {
		if t.isUnproven() &&
			slices.ContainsFunc(named[:slices.Index(named, t)], func(earlier *task) bool { return earlier.done == nil }) {
			return false // It is as likely a try at that earlier one.
		}
		return a.showsMessage() || slices.ContainsFunc(tasks, isDone) // Any unused queue is empty.
	}
	for _, reading := range []func(*task) bool{
		func(t *task) bool { return t == next }, func(t *task) bool { return t.differs != "" }, isDone,
		mayBeSkippedTo,
	} {
		for _, t := range named {
			if reading(t) && t.accept(a) {
				return true
			}
		}
	}
	if !slices.Contains(named, next) {
		next = named[0]
		if slices.ContainsFunc(named, isDone) {
			return false // A repeat that found its queue in another state.
		}
	}
	// Other stations stop the broker too, and a worker that has printed nothing may still be waiting.
	if next.Is("broker") || (len(a.events) == 0 && a.Code == nil) {
		return false
	}
	a.readAll() // The reason may quote any of them.
	if _, fault := next.fault(a); fault != "" {
		next.try(a, fault)
	}
	return true
}

// blameNamespace looks for the next task's command, typed with another namespace.
func blameNamespace(next *task, unused []*record.CommandRun, begun bool, ownedElsewhere func(string) bool) {
	for _, run := range unused {
		if len(run.Words) > 0 && run.Namespace != next.namespace && next.Is(run.Words...) && !ownedElsewhere(run.Namespace) {
			if _, fault := next.fault(attemptOf(run)); !begun && fault != "" {
				continue
			}
			next.differs = fmt.Sprintf("It ran in the namespace %s, not %s.", run.Namespace, next.namespace)
		}
	}
}
