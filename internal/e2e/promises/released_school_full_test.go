//go:build full

package promises_test

import (
	"sync"
	"testing"

	"acklab/internal/e2e"
	"acklab/internal/teach/transcript"
)

func TestAStudentWorksOnABrokerWithTheReleasedConfiguration(t *testing.T) {
	t.Parallel()
	s, course := e2e.NewReleasedSchool(t), e2e.BuiltinCourse(t)
	incident, err := course.Find("incident")
	e2e.Must(t, err)
	s.Terminal(t, s.Instructor, "").OK("provision alice bob --station incident")
	var students sync.WaitGroup
	for name, work := range map[string]func(*testing.T){
		"incident": func(t *testing.T) {
			e2e.LeaveToRelease(t)
			s.ReplayAsAlice(t, transcript.Stations(course, incident)[0])
		},
		"main station": func(t *testing.T) { s.DoTheStation(t, "carol") },
		"undo":         s.UndoesADiscard,
	} {
		students.Go(func() { t.Run(name, work) })
	}
	students.Wait()
}
