package cli

import (
	"bytes"

	"github.com/spf13/cobra"

	"acklab/internal/platform/outfile"
	"acklab/internal/teach/transcript"
)

func forceFlag(cmd *cobra.Command, force *bool) {
	cmd.Flags().BoolVar(force, "force", false, "replace an output file even if this command did not write it")
}

// junitFlags ask for a JUnit report.
type junitFlags struct {
	path  string
	force bool
}

func (f *junitFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "junit", "", "write a JUnit report to this `file`")
	forceFlag(cmd, &f.force)
}

// open checks the path before the work, so that a bad one costs none. With no path, write does nothing.
func (f junitFlags) open(suite string) (write func([]transcript.Case) error, err error) {
	if f.path == "" {
		return func([]transcript.Case) error { return nil }, nil
	}
	target := outfile.Target{Path: f.path, Mode: 0o644, IsEarlier: outfile.Marked(transcript.JUnitMarker), Force: f.force}
	write = func(cases []transcript.Case) error {
		var report bytes.Buffer
		if err := transcript.WriteJUnit(&report, suite, cases); err != nil {
			return err
		}
		return target.Write(report.Bytes())
	}
	return write, target.Check()
}
