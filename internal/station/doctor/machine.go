package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"acklab/internal/home"
	"acklab/internal/platform/jvm"
	"acklab/internal/platform/proc"
	"acklab/internal/platform/scratch"
)

// lowDisk is about what Artemis's download and a deep queue need together.
const lowDisk = 500 << 20

func (e *Exam) checkMachine(ctx context.Context) error {
	e.checkHome()
	e.checkDisk()
	version := goVersion(ctx)
	java, err := jvm.Find(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	e.report("go", ok, "", "version", version, "required", false)
	switch {
	case err == nil:
		e.report("java", ok, "", "version", java.Major, "required", e.Engine.NeedsJava)
	case e.Engine.NeedsJava:
		e.report("java", fail, err.Error(), "version", "none", "required", true)
	default:
		e.report("java", ok, "", "version", "none", "required", false)
	}
	return nil
}

func (e *Exam) checkHome() {
	if err := tryWriting(string(e.Home)); err != nil {
		e.report("home", fail, err.Error(), "path", string(e.Home), "writable", false)
		return
	}
	e.report("home", ok, "", "path", string(e.Home), "writable", true)
}

// tryWriting writes a byte, because a full disk still lets an empty file be made.
func tryWriting(dir string) error {
	if err := home.MakeDir(dir); err != nil {
		return err
	}
	space, err := scratch.In(dir)
	if err == nil {
		err = cmp.Or(os.WriteFile(space.Path, []byte("\n"), 0o600), space.Remove())
	}
	if err != nil {
		return fmt.Errorf(
			"The lab home cannot be written (%w). Free some disk space, or set LAB_HOME to a folder that you may write to.", err)
	}
	return nil
}

// checkDisk goes by bytes, as both engines do: a large disk that is 92% full has plenty.
func (e *Exam) checkDisk() {
	dir := string(e.Home)
	free, err := proc.FreeBytes(dir)
	for err != nil && filepath.Dir(dir) != dir { // The home may not exist.
		dir = filepath.Dir(dir)
		free, err = proc.FreeBytes(dir)
	}
	if err != nil {
		e.report("disk", unknown, "", "freeMb", string(unknown))
		return
	}
	reserve := e.Engine.DiskReserve
	r, advice := ok, ""
	if free < lowDisk {
		r, advice = warn, fmt.Sprintf("The lab home's disk has %d MB free, and a broker there refuses orders below %d MB. "+
			"Free some space, or set LAB_HOME to a folder on another disk.", free>>20, reserve>>20)
	}
	if free < reserve {
		r = fail
	}
	e.report("disk", r, advice, "freeMb", free>>20, "neededMb", reserve>>20)
}

func goVersion(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	env := []string{"GOTOOLCHAIN=local"} // A check must not start a download.
	output, err := proc.Command(ctx, env, "go", "env", "GOVERSION").Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "none"
	}
	if words := strings.Fields(string(output)); err == nil && len(words) > 0 {
		return strings.TrimPrefix(words[0], "go")
	}
	return string(unknown)
}
