package launcher

import (
	"strings"
	"testing"
	"time"

	"acklab/internal/platform/exit"
)

// testTimeout only bounds a test that is going to fail.
const testTimeout = time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if exit.CodeOf(err) != exit.Failure {
		t.Fatalf("got %v, want a failure", err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q lacks %q", err, phrase)
		}
	}
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(testTimeout):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}
