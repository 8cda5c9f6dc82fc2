package launcher

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"time"

	"acklab/internal/platform/jvm"
	"acklab/internal/platform/proc"
)

const mavenLimit = 15 * time.Minute

var mavenErrorPattern = regexp.MustCompile(`\[ERROR\] (.+)`)

// fetchWithMaven uses the mirror and proxy that Maven is set up with, which on
// a company's network may be the only way out.
func (i installer) fetchWithMaven(ctx context.Context, mvn, archive string) error {
	ctx, cancel := context.WithTimeout(ctx, mavenLimit)
	defer cancel()
	// No path among the arguments: on Windows they pass through a batch file.
	cmd := proc.Command(ctx, jvm.Env(), mvn, "-q", "-B", "dependency:copy",
		"-Dartifact=org.apache.activemq:apache-artemis:"+Version+":tar.gz:bin", "-DoutputDirectory=.")
	cmd.Dir = filepath.Dir(archive)
	if output, err := cmd.CombinedOutput(); err != nil {
		if match := mavenErrorPattern.FindSubmatch(output); match != nil {
			return errors.New(string(match[1]))
		}
		return err
	}
	if !i.matchesArchive(archive) {
		return errChecksum
	}
	return nil
}
