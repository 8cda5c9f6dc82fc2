//go:build full

package e2e

import (
	"fmt"
	"strings"

	"acklab/internal/event"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/transcript"
)

// TypeStationWithoutPlugin types the main station once, compares each command's events with the worksheet's, and
// returns the deliveries. Such a broker now and then strands the crashed worker's order. That is allowed only if lab
// says so and the broker's counts agree, and it excuses no step in another namespace.
func TypeStationWithoutPlugin(student, instructor Lab, prefix string) (received []event.Event, stranded bool) {
	sheet, err := BuiltinCourse(student.T).Find("dead-letters")
	Must(student.T, err)
	names := transcript.Names{}
	for _, command := range sheet.Commands() {
		aboutTheCrash := strings.HasSuffix(command.Text, "pilot-crash")
		if command.Is("station") || (stranded && aboutTheCrash) { // The first would clear the evidence.
			continue
		}
		if command.Is("s06", "browse") && names["repaired"] == "" { // A typist is slower than the move to the DLQ.
			instructor.OK("s06 browse --target dlq --wait-for 1 --timeout 1m --namespace pilot-retry")
		}
		typed := student.Exec(command.Text).showsNoSecret()
		if aboutTheCrash && typed.Code == exit.Timeout && !strings.Contains(command.Text, "--crash") {
			typed.Says("stranded")
			instructor.OK("s05 stats --namespace pilot-crash", "STATS deliveringCount=1 consumerCount=0")
			stranded = true
			continue
		}
		for _, e := range typed.Events {
			for i, field := range e.Fields {
				e.Fields[i].Value = strings.ReplaceAll(fmt.Sprint(field.Value), prefix+"~", "")
			}
		}
		mismatch := transcript.Match(command, typed.Is(exit.Code(command.Code)).Events, names)
		if mismatch != nil {
			student.Fatalf("%v\n%s", mismatch, typed)
		}
		received = append(received, typed.Named("RECEIVE")...)
	}
	return received, stranded
}
