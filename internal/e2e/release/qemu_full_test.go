//go:build full && release

package release_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"acklab/internal/e2e"
)

// withEmulator runs "$@" where the kernel hands arm64 programs to $1, since lab starts itself again for each command.
// The binfmt_misc of a user namespace (Linux 6.7) is its own, so the machine's stays as it was.
const withEmulator = `set -e
mount -t binfmt_misc none "$PWD"
printf '%s' ":arm64:M:18:\xb7\x00::$1:" >"$PWD/register"
shift
exec "$@"`

func TestTheLinuxArm64BundleUnderQEMU(t *testing.T) {
	t.Parallel()
	qemu, err := exec.LookPath("qemu-aarch64")
	e2e.Must(t, err)
	launcher := filepath.Join(e2e.UnpackedFor(t, "linux", "arm64"), "scripts", "lab")
	env := []string{"LAB_HOME=" + t.TempDir(), "LAB_ENGINE="}
	for command, want := range map[string]string{"version": "platform=linux/arm64", "demo": "EVIDENCE sent=1 done=1"} {
		out := e2e.MustShell(t, t.TempDir(), env, "unshare", "--user", "--map-root-user", "--mount", "sh", "-c", withEmulator,
			"sh", qemu, launcher, command)
		if !strings.Contains(out, want) {
			t.Errorf("no %s in\n%s", want, out)
		}
	}
}
