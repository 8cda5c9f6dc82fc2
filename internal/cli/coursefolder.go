package cli

import (
	"os"
	"path/filepath"

	"acklab/internal/home"
	"acklab/internal/teach/check"
	"acklab/internal/teach/course"
	"acklab/internal/teach/record"
	"acklab/internal/teach/training"
)

const courseVariable = "LAB_COURSE"

func (a *app) namedCourse() string { return a.setting("course", a.courseFlag, courseVariable, "") }

// labRootCourse is the worksheets folder of the lab root; "" if there is none with a manifest.
func labRootCourse() string {
	dir, err := training.FindFolder(course.RootFolder, course.ManifestFile)
	if err != nil {
		return ""
	}
	return dir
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

// courseFolder is where the course is; "" for the built-in one, be it embedded or in the lab root.
func (a *app) courseFolder() string {
	if named := a.namedCourse(); named != "" || a.given("course") {
		return named
	}
	if dir := labRootCourse(); dir != "" && !course.IsBuiltin(dir) {
		return dir
	}
	return recordedCourse()
}

func (a *app) openCourse() (*course.Course, error) {
	folder, inRoot := a.courseFolder(), labRootCourse()
	switch {
	case folder == "" && inRoot == "":
		return course.Builtin()
	case folder == "" || folder == inRoot:
		return course.Open(inRoot, course.RootFolder)
	case a.namedCourse() == "" && !isFolder(folder):
		return nil, usagef("Your record names the course in %s, which is gone. Run `lab record start` again with --course DIR, "+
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
// With --course and outside a lab root, the working folder's exercises are the ones meant, whatever they lack: nobody is judged by another's code.
func (a *app) findWork(name string, signs ...string) (string, error) {
	if name == course.Exercises && a.namedCourse() != "" && isFolder(name) && !isFolder(course.RootFolder) {
		return filepath.Abs(name)
	}
	found, err := training.FindFolder(name, signs...)
	if c, _ := a.stations(); c != nil && c.Dir != "" && (err != nil || name == course.Solutions) {
		for _, sign := range signs {
			if isFolder(filepath.Join(c.Dir, name, sign)) {
				return filepath.Join(c.Dir, name), nil
			}
		}
	}
	return found, err
}

// findExercises returns the folder that holds any of the lab's Go starters, or of the course's own exercises.
func (a *app) findExercises() (string, error) {
	signs := check.AnswerFiles()
	if c, err := a.stations(); err == nil {
		for _, sheet := range c.Stations {
			signs = append(signs, course.Projects(sheet)...)
		}
	}
	return a.findWork(course.Exercises, signs...)
}
