//go:build !linux

package main

import "os"

func peakKiB(*os.ProcessState) int64 { return 0 }
