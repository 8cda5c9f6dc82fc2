//go:build full

package e2e

import "flag"

var workerSeeds = flag.Int("workers.seeds", 1, "how many seeds each right worker is judged with")
