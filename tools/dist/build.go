package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"acklab/internal/platform/scratch"
	"acklab/internal/teach/bundle"
)

// goFor runs the go command for a platform, and returns its stdout.
// Without cgo, one machine builds them all and a student needs no C library.
func goFor(p platform, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+p.os, "GOARCH="+p.arch, "CGO_ENABLED=0", "GOWORK=off")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s for %s: %w", args[0], p, err)
	}
	return string(out), nil
}

// describe names the commit; "" where there is no git or no repository.
func describe() string {
	out, _ := exec.Command("git", "describe", "--always").Output()
	return strings.TrimSpace(string(out))
}

// build compiles the lab with the worked answers, which the bundle holds in this form only.
func build(p platform, version string) (bundle.File, error) {
	dir, err := scratch.Folder()
	if err != nil {
		return bundle.File{}, err
	}
	defer func() { _ = dir.Remove() }()
	path := filepath.Join(dir.Path, "lab")
	if _, err := goFor(p, "build", "-trimpath", "-buildvcs=false", "-o", path,
		"-ldflags=-s -w -X acklab/internal/cli.stampedVersion="+version, "./cmd/lab"); err != nil {
		return bundle.File{}, err
	}
	content, err := os.ReadFile(path)
	return bundle.File{Name: bundle.BinaryName(p.os), Content: content, Mode: bundle.Executable}, err
}
