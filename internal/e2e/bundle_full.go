//go:build full

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Bundles is the folder with the ZIPs that can run here, built on first use.
var Bundles = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(filepath.Dir(Binary), "dist")
	cmd := exec.Command("go", "run", "./tools/dist", "-platforms", BundlePlatforms, "-out", dir)
	cmd.Dir = Root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return dir, nil
})

// Unpacked is a student's lab root: outside the checkout, in an awkward path.
func Unpacked(t *testing.T, system string) string { return UnpackedFor(t, system, "amd64") }

func UnpackedFor(t *testing.T, system, processor string) string {
	dist, err := Bundles()
	Must(t, err)
	MustShell(t, dist, nil, "sha256sum", "--check", "--strict", "SHA256SUMS")
	dir := filepath.Join(t.TempDir(), "Zoë's café lab (1)")
	MustShell(t, dist, nil, "unzip", "-q", "acklab-"+system+"-"+processor+".zip", "-d", dir)
	return filepath.Join(dir, "acklab")
}

// PathWithOnly is a PATH setting that finds these programs and no others.
func PathWithOnly(t *testing.T, programs ...string) string {
	dir := t.TempDir()
	for _, program := range programs {
		found, err := exec.LookPath(program)
		Must(t, err)
		Must(t, os.Symlink(found, filepath.Join(dir, filepath.Base(program))))
	}
	return "PATH=" + dir
}

// InLinuxBundle is a terminal that calls the bundle's launcher. The test fails if the shipped binary changes.
func InLinuxBundle(t *testing.T) (l Lab, labRoot string) {
	labRoot = Unpacked(t, "linux")
	shipped := filepath.Join(labRoot, "bin", "lab")
	before, err := os.Stat(shipped)
	Must(t, err)
	if before.Mode()&0o111 != 0o111 {
		t.Fatalf("bin/lab has mode %v", before.Mode())
	}
	t.Cleanup(func() {
		if after, err := os.Stat(shipped); err != nil || !os.SameFile(before, after) ||
			!after.ModTime().Equal(before.ModTime()) {
			t.Errorf("the shipped binary was replaced (%v)", err)
		}
	})
	l = InNewHome(t, "").With("LAB_CACHE=" + t.TempDir())
	l.Box.Binary = filepath.Join(labRoot, "scripts", "lab")
	return l, labRoot
}

// BundlePlatforms are those that Bundles builds.
var BundlePlatforms = map[bool]string{false: "linux/amd64", true: "linux/amd64,windows/amd64"}[releasing]
