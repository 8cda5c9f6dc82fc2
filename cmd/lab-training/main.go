// Command lab-training is the lab, running the code in exercises/.
package main

import (
	"os"

	"acklab/exercises/deadletters"
	"acklab/exercises/onceonly"
	"acklab/internal/cli"
	"acklab/internal/kit"
)

func main() {
	os.Exit(cli.Main(kit.Course{
		Training:   true,
		Handle:     deadletters.Handle,
		Replay:     deadletters.Replay,
		HandleOnce: onceonly.Handle,
	}))
}
