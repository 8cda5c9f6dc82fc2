package cli

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"acklab/internal/event"
	"acklab/internal/platform/outfile"
	"acklab/internal/teach/bundle"
	"acklab/internal/teach/course"
	"acklab/internal/teach/training"
)

type packOptions struct {
	out, from, repository, zipURL string
	force                         bool
}

func (a *app) coursePackCommand() *cobra.Command {
	var o packOptions
	cmd := &cobra.Command{
		Use: "pack DIR --out FOLDER", Short: "Write a student ZIP of the lab with a course, and without its solutions",
		Args: takes(1, 1),
		Example: "  lab course pack my-course --out handout\n" +
			"  lab course pack my-course --out handout --from acklab-windows-amd64.zip",
		RunE: func(_ *cobra.Command, args []string) error {
			if o.out == "" {
				return usagef("The ZIP needs a place. Add --out FOLDER.")
			}
			if err := o.checkRepository(); err != nil {
				return err
			}
			c, err := inspectCourse(args[0])
			if err != nil {
				return err
			}
			return a.packCourse(c, o)
		},
	}
	cmd.Flags().StringVar(&o.out, "out", "", "the `folder` to write the ZIP to")
	cmd.Flags().StringVar(&o.from, "from", "",
		"take the lab from this student `ZIP`, for its platform, instead of this binary")
	cmd.Flags().StringVar(&o.repository, "repository", "",
		"also write a template for students' repositories, with a GitHub Actions workflow, to this new `folder`")
	cmd.Flags().StringVar(&o.zipURL, "zip-url", "",
		"with --repository: the `address` from which the workflow downloads the course's acklab-linux-amd64.zip")
	forceFlag(cmd, &o.force)
	return cmd
}

func (o packOptions) checkRepository() error {
	switch {
	case o.repository == "" && o.zipURL != "":
		return usagef("--zip-url is for the workflow of a repository. Add --repository FOLDER, or leave it out.")
	case o.repository == "":
		return nil
	case o.zipURL != "" && !bundle.IsDownloadURL(o.zipURL):
		return usagef("%.200q cannot go into a workflow that students read. "+
			"Give --zip-url an https:// address with no login in it.", o.zipURL)
	default:
		return refuseUsedFolder(o.repository)
	}
}

// refuseInside keeps what pack writes out of what it reads, where the next pack would take it in.
func refuseInside(packed []string, outputs ...string) error {
	for _, output := range outputs {
		for _, folder := range packed {
			if output != "" && isWithin(output, folder) {
				return usagef("%s is inside %s, which is packed. Name a folder outside it.", output, folder)
			}
		}
	}
	return nil
}

// isWithin goes by the files themselves, so that a link or another spelling makes no difference. path need not exist.
func isWithin(path, folder string) bool {
	path, _ = filepath.Abs(path)
	folder, _ = filepath.Abs(folder)
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if path == folder || isSameFile(path, folder) {
			return true
		}
	}
	return false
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
	if err := refuseInside(bundle.WholeFolders(c, lab), o.out, o.repository); err != nil {
		return err
	}
	files, err := bundle.OfCourse(c, lab)
	if err != nil {
		return usagef("The course cannot be packed: %w. Mend that, and pack it again.", err)
	}
	packed, err := bundle.Archive(files)
	if err != nil {
		return err
	}
	target := outfile.Target{Path: path, Mode: 0o644, IsEarlier: bundle.IsArchive, Force: o.force}
	if err := target.Write(packed); err != nil {
		return err
	}
	if o.repository != "" {
		if err := bundle.WriteRepository(files, o.repository, o.zipURL); err != nil {
			return err
		}
	}
	if o.repository != "" && o.zipURL == "" {
		a.say("Note: the workflow has no address for the ZIP yet. Write it after ZIP_URL in %s, or pack with --zip-url.",
			filepath.Join(o.repository, bundle.WorkflowFile))
	}
	a.emit(
		event.Of(event.CoursePacked{Path: path, Stations: len(c.Stations), SHA256: fmt.Sprintf("%x", sha256.Sum256(packed))}))
	return nil
}

func labToPack(from string) (lab bundle.Lab, release func(), err error) {
	if from == "" {
		scripts, err := training.FindFolder("scripts", "lab.cmd")
		if err != nil {
			return lab, nil, usagef(
				"The launchers cannot be found from here. Run this in the lab root, or give --from a student ZIP.")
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
