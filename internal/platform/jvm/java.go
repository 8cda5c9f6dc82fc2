// Package jvm finds Java, and starts programs on it.
package jvm

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/proc"
)

const (
	minJava          = 17
	javaVersionLimit = 30 * time.Second
)

// Java is a runtime that can run Artemis.
type Java struct {
	Path  string
	Major int
}

// Find takes the Java in JAVA_HOME or, if none is there, the one on PATH.
func Find(ctx context.Context) (Java, error) { return findJava(ctx, needJava) }

// FindJDK is Find for one who compiles. It also returns the compiler that belongs to that Java.
func FindJDK(ctx context.Context) (java Java, javac string, err error) {
	if java, err = findJava(ctx, needJDK); err != nil {
		return Java{}, "", err
	}
	// A link leads into the JDK, unless it is a version manager's shim.
	target, _ := filepath.EvalSymlinks(java.Path)
	for _, beside := range []string{cmp.Or(target, java.Path), java.Path} {
		if javac, err = exec.LookPath(filepath.Join(filepath.Dir(beside), "javac")); err == nil {
			return java, javac, nil
		}
	}
	return Java{}, "", needJDK(java.Path + " has no compiler (javac) beside it")
}

func findJava(ctx context.Context, need func(cause string) error) (Java, error) {
	path, ok := locateJava()
	if !ok {
		return Java{}, need("none was found in JAVA_HOME or on PATH")
	}
	bounded, cancel := context.WithTimeout(ctx, javaVersionLimit)
	defer cancel()
	output, err := proc.Command(bounded, Env(), path, "-version").CombinedOutput()
	if ctx.Err() != nil {
		return Java{}, ctx.Err()
	}
	major, ok := javaMajor(string(output))
	switch {
	case err != nil || !ok: // macOS has a stub that only offers a download.
		return Java{}, need(path + " does not run")
	case major < minJava:
		return Java{}, need(path + " is Java " + strconv.Itoa(major))
	}
	return Java{Path: path, Major: major}, nil
}

func locateJava() (string, bool) {
	candidates := []string{"java"}
	// On Windows, quotes typed around the value become part of it.
	if home := strings.Trim(os.Getenv("JAVA_HOME"), `"`); home != "" {
		candidates = []string{filepath.Join(home, "bin", "java"), "java"}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			path, err = filepath.Abs(path) // It will run in another folder.
			return path, err == nil
		}
	}
	return "", false
}

// installCommand installs a "JRE" or a "JDK" on this system.
func installCommand(kind string) string {
	switch runtime.GOOS {
	case "windows":
		return "winget install EclipseAdoptium.Temurin.21." + kind
	case "darwin":
		return "brew install --cask temurin@21"
	}
	return "sudo apt install default-" + strings.ToLower(kind) + "-headless"
}

func needJava(cause string) error {
	return exit.Errorf(exit.Failure,
		"Artemis needs Java %d or later, but %s. Install one (%s), or set JAVA_HOME to its folder.",
		minJava, cause, installCommand("JRE"))
}

func needJDK(cause string) error {
	return exit.Errorf(exit.Usage,
		"This exercise needs a JDK %d or later, but %s. Install one (%s), or set JAVA_HOME to its folder.",
		minJava, cause, installCommand("JDK"))
}

// Java 8 calls itself "1.8.0".
var javaVersionPattern = regexp.MustCompile(`(?m)^\w+ version "(?:1\.)?(\d+)`)

func javaMajor(versionOutput string) (int, bool) {
	match := javaVersionPattern.FindStringSubmatch(versionOutput)
	if match == nil {
		return 0, false
	}
	major, err := strconv.Atoi(match[1])
	return major, err == nil
}

// Env is what a JVM needs added to its environment.
func Env() []string {
	if runtime.GOOS == "linux" {
		// The JVM decodes file names by the locale, and under LANG=C cannot open one with an accent.
		return []string{"LC_ALL=C.UTF-8"}
	}
	return nil
}
