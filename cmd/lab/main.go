// Command lab is the lab, running the code in solutions/.
package main

import (
	"os"

	"acklab/internal/cli"
	"acklab/internal/kit"
	"acklab/solutions/deadletters"
	"acklab/solutions/onceonly"
)

func main() {
	os.Exit(cli.Main(kit.Course{

		Handle:     deadletters.Handle,
		Replay:     deadletters.Replay,
		HandleOnce: onceonly.Handle,
	}))
}
