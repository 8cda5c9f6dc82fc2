package course

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// StartersFile is beside the manifest of a packed course. Without a language, it lists none.
const StartersFile = "starters.json"

// Starters are the digests of the exercises as they were handed out, by their folders under exercises/.
type Starters map[string]string

// Starters is empty for a course that has no such file. A hand-in then holds every exercise.
func (c *Course) Starters() (starters Starters) {
	data, _ := readFile(c.files, StartersFile)
	if json.Unmarshal(data, &starters) != nil {
		return nil
	}
	return starters
}

// Digest sums up those files that are in a folder. Hidden ones, and the line ends that git chose, make no difference.
func Digest(files map[string][]byte, folder string) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if inside, found := strings.CutPrefix(name, folder+"/"); found && !strings.Contains(name, "/.") {
			content := bytes.ReplaceAll(files[name], []byte("\r\n"), []byte("\n"))
			fmt.Fprintf(sum, "%q %d\n%s", inside, len(content), content)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
