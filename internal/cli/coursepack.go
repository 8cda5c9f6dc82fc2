package cli

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/platform/outfile"
	"acklab/internal/teach/bundle"
	"acklab/internal/teach/course"
	"acklab/internal/teach/training"
)

type packOptions struct{ out, from, repository string }

func (a *app) coursePackCommand() *cobra.Command {
	var o packOptions
	cmd := &cobra.Command{
		Use: "pack DIR --out FOLDER", Short: "Write a student ZIP of the lab with a course, and without its solutions", Args: takes(1, 1),
		Example: "  lab course pack my-course --out handout\n  lab course pack my-course --out handout --from acklab-windows-amd64.zip",
		RunE: func(_ *cobra.Command, args []string) error {
			if o.out == "" {
				return usagef("The ZIP needs a place. Add --out FOLDER.")
			}
			if o.repository != "" {
				if err := refuseUsedFolder(o.repository); err != nil {
					return err
				}
			}
			c, err := inspectCourse(args[0])
			if err != nil {
				return err
			}
			return a.packCourse(c, o)
		},
	}
	cmd.Flags().StringVar(&o.out, "out", "", "the `folder` to write the ZIP to")
	cmd.Flags().StringVar(&o.from, "from", "", "take the lab from this student `ZIP`, for its platform, instead of this binary")
	cmd.Flags().StringVar(&o.repository, "repository", "", "also write a template for students' repositories, with a GitHub Actions workflow, to this new `folder`")
	return cmd
}

func (a *app) packCourse(c *course.Course, o packOptions) error {
	lab, release, err := labToPack(o.from)
	if err != nil {
		return err
	}
	defer release()
	path := filepath.Join(o.out, lab.ZIPName)
	if isSameFile(path, o.from) {
		return usagef("The new ZIP would replace %s. Give --out another folder.", o.from)
	}
	files, err := bundle.OfCourse(c, lab)
	if err != nil {
		return usagef("The course cannot be packed: %w. Mend that, and pack it again.", err)
	}
	packed, err := bundle.Archive(files)
	if err == nil {
		err = writeZIP(path, packed)
	}
	if err == nil && o.repository != "" {
		err = bundle.WriteRepository(files, o.repository)
	}
	if err != nil {
		return usagef("The packed course cannot be written (%w). Name a folder that you may write to.", err)
	}
	a.emit(event.Of(event.CoursePacked{Path: path, Stations: len(c.Stations), SHA256: fmt.Sprintf("%x", sha256.Sum256(packed))}))
	return nil
}

func labToPack(from string) (lab bundle.Lab, release func(), err error) {
	if from == "" {
		scripts, err := training.FindFolder("scripts", "lab.cmd")
		if err != nil {
			return lab, nil, usagef("The launchers cannot be found from here. Run this in the lab root, or give --from a student ZIP.")
		}
		lab, err = bundle.Running(filepath.Dir(scripts))
		return lab, func() {}, err
	}
	archive, err := zip.OpenReader(from)
	if err == nil {
		if lab, err = bundle.In(archive); err == nil {
			return lab, func() { _ = archive.Close() }, nil
		}
		_ = archive.Close()
	}
	return lab, nil, usagef("%s is no student ZIP (%w). Give --from one such as acklab-windows-amd64.zip.", from, err)
}

// writeZIP takes turns with any other pack into that folder.
func writeZIP(path string, packed []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), ".pack.lock"))
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return err
	}
	return outfile.Replace(path, packed, 0o644)
}
