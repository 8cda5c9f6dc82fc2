// Package workspace finds the course that a command is about and the student's code for it, and gets that code
// ready to run or to be judged.
package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"acklab/internal/home"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/check"
	"acklab/internal/teach/course"
	"acklab/internal/teach/record"
	"acklab/internal/teach/training"
)

// Workspace is the folders around one command.
type Workspace struct {
	Named  string // the course's folder, if the user gave one
	Chosen bool   // they made a choice, be it only the built-in course
	Say    func(format string, args ...any)

	XAWorker fs.FS // the sources of the lab's Java worker; nil in a student's build

	load    sync.Once
	course  *course.Course
	loadErr error
}

// Course loads the course on first use, so that a command with no use for it does not pay for parsing it.
func (w *Workspace) Course() (*course.Course, error) {
	w.load.Do(func() { w.course, w.loadErr = w.openCourse() })
	return w.course, w.loadErr
}

// Use gives the workspace a course that has been loaded already.
func (w *Workspace) Use(c *course.Course) { w.load.Do(func() { w.course = c }) }

// labRootCourse is the worksheets folder of the lab root; "" if there is none with a manifest.
func labRootCourse() string {
	dir, err := training.FindFolder(course.RootFolder, course.ManifestFile)
	if err != nil {
		return ""
	}
	return dir
}

// IsPacked reports whether the lab root is one that `course pack` made for students.
func IsPacked() bool {
	_, err := training.FindFolder(course.RootFolder, course.StartersFile)
	return err == nil
}

func recordedCourse() string {
	h, err := home.Locate()
	if err != nil {
		return ""
	}
	if r, err := record.Read(h); err == nil && r.Student != nil { // The commands that need the record report its faults.
		return r.Student.Course
	}
	return ""
}

// CourseFolder is where the course is; "" for the built-in one, be it embedded or in the lab root.
func (w *Workspace) CourseFolder() string {
	if w.Named != "" || w.Chosen {
		return w.Named
	}
	if dir := labRootCourse(); dir != "" && !course.IsBuiltin(dir) {
		return dir
	}
	return recordedCourse()
}

func (w *Workspace) openCourse() (*course.Course, error) {
	folder, inRoot := w.CourseFolder(), labRootCourse()
	switch {
	case folder == "" && inRoot == "":
		return course.Builtin()
	case folder == "" || folder == inRoot:
		return course.Open(inRoot, course.RootFolder)
	case w.Named == "" && !isFolder(folder):
		return nil, exit.Errorf(exit.Usage,
			"Your record names the course in %s, which is gone. Run `lab record start` again with --course DIR, "+
				"or with --course= for the built-in course.", folder)
	default:
		return course.Open(folder, folder)
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// findWork returns the exercises or solutions folder that holds any of the signs.
// With --course and outside a lab root, the working folder's exercises are the ones meant, whatever they lack: nobody
// is judged by another's code.
func (w *Workspace) findWork(name string, signs ...string) (string, error) {
	if name == course.Exercises && w.Named != "" && isFolder(name) && !isFolder(course.RootFolder) {
		return filepath.Abs(name)
	}
	found, err := training.FindFolder(name, signs...)
	if c, _ := w.Course(); c != nil && c.Dir != "" && (err != nil || name == course.Solutions) {
		for _, sign := range signs {
			if isFolder(filepath.Join(c.Dir, name, sign)) {
				return filepath.Join(c.Dir, name), nil
			}
		}
	}
	return found, err
}

// FindExercises returns the folder that holds any of the lab's Go starters, or of the course's own exercises.
func (w *Workspace) FindExercises() (string, error) {
	signs := check.AnswerFiles()
	if c, err := w.Course(); err == nil {
		signs = append(signs, c.Projects()...)
	}
	return w.findWork(course.Exercises, signs...)
}
