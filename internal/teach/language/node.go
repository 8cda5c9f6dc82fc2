package language

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"acklab/internal/platform/exit"
)

const (
	nodeWorker = "worker.js"
	minNode    = 18
)

var (
	node = requirement{
		fmt.Sprintf("Node.js %d or later", minNode), "sudo apt install nodejs npm", "brew install node",
		"winget install OpenJS.NodeJS.LTS",
	}
	npm = requirement{"npm", "sudo apt install npm", node.darwin, node.windows}
)

func (b builder) node(ctx context.Context) (Launch, error) {
	path, err := findNode(ctx)
	if err != nil {
		return Launch{}, err
	}
	if err := b.installModules(ctx); err != nil {
		return Launch{}, err
	}
	output, err := run(ctx, b.project, nil, path, "--check", nodeWorker)
	output, _, _ = strings.Cut(output, "\n    at ") // The stack is Node's own.
	if err := compileError(output, err); err != nil {
		return Launch{}, err
	}
	return Launch{Args: []string{path, nodeWorker}, Dir: b.project}, nil
}

// installModules works in the project, the only place where Node looks for an import.
func (b builder) installModules(ctx context.Context) error {
	key, err := b.fingerprintFiles([]string{"package.json", "package-lock.json"})
	if err != nil {
		return err
	}
	modules := filepath.Join(b.project, "node_modules")
	stamp := filepath.Join(modules, ".lab-installed")
	current := func() bool {
		installed, _ := os.ReadFile(stamp)
		return string(installed) == key
	}
	return b.unless(ctx, "npm-"+fingerprint(b.project), current, func() error {
		path, err := exec.LookPath("npm")
		if err != nil {
			return npm.unmet("it is not on PATH")
		}
		b.say("Fetching the packages in package-lock.json with npm. This is needed only once.")
		_ = os.Remove(stamp)
		if output, err := run(ctx, b.project, nil, path, "ci", "--no-audit", "--no-fund", "--prefer-offline"); err != nil {
			return fetchError("npm", "package-lock.json", output, err)
		}
		_ = os.Mkdir(modules, 0o755) // npm makes none for a project without dependencies.
		if err := os.WriteFile(stamp, []byte(key), 0o644); err != nil {
			return exit.Errorf(exit.Usage,
				"The exercise's folder cannot be written (%w). Move it to a place where you may write.", err)
		}
		return nil
	})
}

func findNode(ctx context.Context) (string, error) {
	path, err := exec.LookPath("node")
	if err != nil {
		return "", node.unmet("none is on PATH")
	}
	version, err := run(ctx, "", nil, path, "--version")
	var major int
	if _, unparsed := fmt.Sscanf(version, "v%d", &major); err != nil || unparsed != nil {
		return "", node.unmet(path + " does not run")
	}
	if major < minNode {
		return "", node.unmet(path + " is " + version)
	}
	return path, nil
}
