package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"acklab/internal/host/sandbox"
)

// meterWord, as its first argument, makes bench run one command and print what it cost.
// Linux starts a child's peak memory at its parent's, so the parent must be a fresh, small process.
const meterWord = "meter"

// cost is that of one whole process.
type cost struct {
	wall, cpu time.Duration
	peakKiB   int64 // 0 where it cannot be read
}

// meter runs a command in the sandbox's environment.
func meter(ctx context.Context, box *sandbox.Sandbox, command []string) (c cost, err error) {
	self, err := os.Executable()
	if err != nil {
		return c, err
	}
	result, err := box.Run(ctx, sandbox.Command{Binary: self, Args: append([]string{meterWord}, command...)})
	if err == nil {
		err = result.Err()
	}
	if err == nil {
		_, err = fmt.Sscan(strings.Join(result.Lines, " "), &c.wall, &c.cpu, &c.peakKiB)
	}
	return c, err
}

func runMeter(program string, args []string) (code int) {
	var output bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	began := time.Now()
	if err := cmd.Run(); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n%s", program, err, output.Bytes()[max(0, output.Len()-2000):])
		return 1
	}
	fmt.Println(int64(time.Since(began)), int64(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()),
		peakKiB(cmd.ProcessState))
	return 0
}
