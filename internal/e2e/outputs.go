package e2e

import (
	"testing"
)

func InEmptyFolder(t *testing.T) Lab {
	t.Parallel()
	l := InNewHome(t, "builtin")
	l.Dir = t.TempDir()
	return l
}
