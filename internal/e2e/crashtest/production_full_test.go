//go:build full

package crashtest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"acklab/internal/crashtest"
	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestProductionStartersFailSixTrialsAndSolutionsPass(t *testing.T) {
	t.Parallel()
	for _, language := range []string{"python", "java", "spring"} {
		check := func(t *testing.T, flags string) e2e.Outcome {
			if language != "python" {
				e2e.LeaveToRelease(t)
			}
			t.Parallel()
			return e2e.InNewHome(t, "").With("LAB_ROOT=" + e2e.Root).Exec("check production --lang " + language + flags)
		}
		for _, seed := range seedsFrom(1, *workerSeeds) {
			t.Run(fmt.Sprint(language, " starter ", seed), func(t *testing.T) {
				seen := check(t, fmt.Sprint(" --hang-limit 4s --timeout 8s --seed ", seed)).Is(exit.Failure)
				got := fmt.Sprint(seen.Values("FAIL", "trial"), seen.Values("FAIL", "problem"))
				if got != "[outage hang disconnect shutdown poison race] [lost stuck stuck lost stuck doubled]" {
					t.Error(seen)
				}
			})
			t.Run(fmt.Sprint(language, " solution ", seed), func(t *testing.T) {
				passesTrials(check(t, fmt.Sprint(" --solution --seed ", seed)),
					"clean crash outage hang disconnect shutdown poison race")
			})
		}
	}
}

func TestProductionsStarterAnswersNoEarlierExercise(t *testing.T) {
	t.Parallel()
	for _, station := range []string{"dead-letters", "once-only"} {
		e2e.InNewHome(t, "builtin").Exec("check "+station+" --trial clean -- /usr/bin/python3",
			filepath.Join(e2e.Root, "exercises/python/production/worker.py")).Finds(crashtest.InvalidWorked)
	}
}

func productionPage(t *testing.T) string {
	page, err := os.ReadFile(filepath.Join(e2e.Root, "worksheets/production.md"))
	e2e.Must(t, err)
	return string(page)
}

func TestTheStationsPikaWorkerLosesAnOrderUntilItIsMended(t *testing.T) {
	t.Parallel()
	blocks := regexp.MustCompile("(?s)```python\n(.*?)```").FindAllStringSubmatch(productionPage(t), -1)
	worker, mend := blocks[0][1], blocks[1][1]
	check := func(source string) e2e.Outcome {
		return e2e.InNewHome(t, e2e.RabbitMQ).Exec("check --promise once --trial outage", slices.Concat(
			e2e.OnRabbit(t).Flags(), []string{"--", "/usr/bin/python3", e2e.WriteTemp(t, "rabbit.py", source)})...)
	}
	check(worker).Finds(crashtest.Lost).Explains("has no dead-letter exchange")
	passesTrials(check(strings.Replace(worker, "ARGUMENTS = {}\n", mend, 1)), "outage")
}
