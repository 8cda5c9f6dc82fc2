package brokers_test

import (
	"testing"

	"acklab/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
