package brokers_test

import (
	"testing"

	"acklab/internal/driver/drivertest"
	"acklab/internal/e2e"
)

func TestConformance(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) { drivertest.Run(l.T, l.Target()) })
}

func same[T comparable](s e2e.Subject, what string, got, want T) {
	s.Helper()
	if got != want {
		s.Errorf("%s: want %+v, got %+v", what, want, got)
	}
}
