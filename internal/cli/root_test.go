package cli

import (
	"strings"
	"testing"

	"acklab/internal/teach/worksheet"
)

func TestAWorksheetsArgumentIsFoundAmongItsFlags(t *testing.T) {
	a := &app{streams: newStreams(nil)}
	root := a.rootCommand()
	for line, want := range map[string]string{
		"queue create parcels":                        "parcels",
		"queue create --json parcels":                 "parcels",
		"--training queue create --prefix al parcels": "parcels",
		"queue create --prefix=al parcels":            "parcels",
		"queue create --prefix al":                    "",
		"s06 subscribe --namespace mine audit":        "audit",
	} {
		if got := a.argumentOf(&worksheet.Command{Args: strings.Fields(line)}); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	if root.PersistentFlags().Changed("prefix") {
		t.Error("a worksheet's flag was set for the running command")
	}
}
