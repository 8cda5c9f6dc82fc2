//go:build unix

package grade

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/teach/course"
	"acklab/internal/teach/record"
)

func TestEachCheckOfARecheckGetsTheClasssSeed(t *testing.T) {
	dir := t.TempDir()
	echo := filepath.Join(dir, "lab")
	if err := os.WriteFile(echo, []byte("#!/bin/sh\necho \"$@\" >&2\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(filepath.Join(dir, "java", "dead-letters"), 0o700); err != nil {
		t.Fatal(err)
	}
	builtin, _ := course.Builtin()
	sheet, _ := builtin.Find("dead-letters")
	_, _, err := Judge{Binary: echo, Seed: 7}.part(t.Context(), builtin, sheet, dir, record.Check{Language: "java"})
	if err == nil || !strings.Contains(err.Error(), "--seed=7") {
		t.Error(err)
	}
}
