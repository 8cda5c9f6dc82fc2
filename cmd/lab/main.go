// Command lab is the lab, running the code in solutions/.
package main

import (
	"os"

	"acklab/internal/cli"
	"acklab/internal/kit"
	"acklab/internal/station/xa/worker"
	"acklab/solutions/ackmodes"
	"acklab/solutions/deadletters"
	"acklab/solutions/onceonly"
	"acklab/solutions/ordering"
	"acklab/solutions/outbox"
	"acklab/solutions/persistence"
	"acklab/solutions/redeliverydelay"
)

func main() {
	os.Exit(cli.Main(kit.Course{
		Handle:      deadletters.Handle,
		Replay:      deadletters.Replay,
		HandleOnce:  onceonly.Handle,
		HandleBatch: ackmodes.HandleBatch,
		Options:     persistence.Options,
		Policy:      redeliverydelay.Policy,
		Relay:       outbox.Relay,
		Apply:       ordering.Handle,
		XAWorker:    worker.Project,
	}))
}
