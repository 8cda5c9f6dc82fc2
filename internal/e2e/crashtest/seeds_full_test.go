//go:build full

package crashtest_test

import "flag"

var (
	answerSeeds = flag.Int("answers.seeds", 1, "how many seeds each answer in Go, right or wrong, is judged with")
	workerSeeds = flag.Int("workers.seeds", 1, "how many seeds each other worker, right or wrong, is judged with")
)

// seedsFrom lets the rows of a table start at different seeds, so that even one seed each tries many.
func seedsFrom(first, count int) []int {
	var seeds []int
	for i := range count {
		seeds = append(seeds, first+i)
	}
	return seeds
}
