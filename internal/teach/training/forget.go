package training

import (
	"os"
	"path/filepath"

	"acklab/internal/home"
)

// Forget deletes what was built from an exercises folder that is itself thrown away.
func Forget(exercises string) error {
	cache, err := home.Cache()
	if err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(cache, "training", digest([]byte(exercises))))
}
