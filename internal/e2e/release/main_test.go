//go:build full && release

package release_test

import (
	"testing"

	"acklab/internal/e2e"
)

func TestMain(m *testing.M) {
	e2e.BundlePlatforms = "linux/amd64,linux/arm64,windows/amd64"
	e2e.Main(m)
}
