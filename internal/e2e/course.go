package e2e

import (
	"testing"

	"acklab/internal/teach/course"
)

func BuiltinCourse(t *testing.T) *course.Course {
	t.Helper()
	c, err := course.Builtin()
	Must(t, err)
	return c
}
