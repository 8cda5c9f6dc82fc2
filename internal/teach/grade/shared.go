package grade

import (
	"fmt"
	"strings"
	"time"

	"acklab/internal/teach/course"
	"acklab/internal/teach/progress"
)

// mostNamed keeps a note short where a whole class has made the same small change.
const mostNamed = 4

// noteSharedWork states what two hand-ins have in common. What it means is for the instructor to say.
func (c *Class) noteSharedWork() {
	began := func(s *Student) string { return s.began.Format(time.RFC3339Nano) }
	c.noteAlike(began, "The record began at the same instant as that of %s, as when a lab home is shared or copied.")
	for at, sheet := range c.Course.Stations {
		for _, project := range course.Projects(sheet) {
			changedCode := func(s *Student) string {
				if s.onlyChanged || s.Marks[at].Exercise == progress.Passed { // No starter passes.
					return s.code[project]
				}
				return ""
			}
			c.noteAlike(changedCode, "The code in exercises/"+project+" is identical to that of %s.")
		}
		if sheet.IsDrill() {
			seed := func(s *Student) string {
				if checks := s.Marks[at].checks; len(checks) > 0 {
					return fmt.Sprint(checks[0].Seed)
				}
				return ""
			}
			c.noteAlike(seed, "The drill of "+sheet.Name+" has the same seed as that of %s.")
		}
	}
}

func (c *Class) noteAlike(keyOf func(*Student) string, format string) {
	groups := groupBy(c.Students, keyOf)
	for _, s := range c.Students {
		if group := groups[keyOf(s)]; len(group) > 1 {
			s.note(format, othersThan(s, group))
		}
	}
}

func othersThan(s *Student, group []*Student) string {
	var labels []string
	for _, other := range group {
		if len(labels) == mostNamed {
			break
		}
		if other != s {
			labels = append(labels, other.Label())
		}
	}
	if more := len(group) - 1 - len(labels); more > 0 {
		labels = append(labels, fmt.Sprintf("%d more", more))
	}
	return strings.Join(labels, " and ")
}
