package bundle

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"acklab/internal/teach/check"
	"acklab/internal/teach/course"
	"acklab/internal/teach/language"
	"acklab/worksheets"
)

// mostBytes bounds all that a bundle holds, which is gathered in memory.
const mostBytes = 256 << 20

// packer gathers files by name, so that a course's own take the place of the lab's. Its first error stops it.
type packer struct {
	files map[string]File
	size  int64
	err   error
}

// OfCourse lists a bundle's files. It takes only what the course names and its exercises folder, so no answer gets in
// by lying near them.
func OfCourse(c *course.Course, lab Lab) ([]File, error) {
	p := &packer{files: map[string]File{lab.Binary.Name: lab.Binary}}
	for _, name := range []string{"RUN.md", "scripts/lab", "scripts/lab.cmd"} {
		p.add(lab.Root, name, "")
	}
	p.addFolder(lab.Root, "scripts/demos", "")
	own := os.DirFS(c.Dir)
	p.add(own, course.ManifestFile, course.RootFolder)
	for _, sheet := range c.Stations {
		if c.Borrows(sheet) {
			p.add(worksheets.Files, sheet.Name+".md", course.RootFolder)
		} else {
			p.add(own, sheet.Name+".md", course.RootFolder)
		}
		if sheet.Own.Body != "" {
			p.add(own, sheet.Own.Body, course.RootFolder)
		}
		if sheet.Exercise != "" && !sheet.IsOwn() {
			p.addBuiltinExercise(lab.Root, sheet.Exercise)
		}
	}
	for _, message := range c.Messages() {
		if _, taken := p.files[message]; taken {
			p.fail(fmt.Errorf("the lab root has a %s of its own", message))
		}
		p.add(own, message, course.RootFolder)
		p.add(own, message, "") // A student types its name in the lab root.
	}
	if _, err := fs.Stat(own, "RUN.md"); err == nil {
		p.add(own, "RUN.md", "")
	}
	p.addFolder(os.DirFS(c.StarterDir()), ".", course.Exercises)
	return slices.SortedFunc(maps.Values(p.files), func(a, b File) int { return strings.Compare(a.Name, b.Name) }), p.err
}

// WholeFolders are those on disk from which OfCourse may take any file that it finds.
func WholeFolders(c *course.Course, lab Lab) []string {
	folders := []string{c.StarterDir()}
	if lab.Dir != "" {
		for _, name := range []string{"scripts/demos", course.Exercises, "internal"} {
			folders = append(folders, filepath.Join(lab.Dir, name))
		}
	}
	return folders
}

func (p *packer) addBuiltinExercise(root fs.FS, name string) {
	for _, offered := range language.Names() {
		p.addFolder(root, path.Join(course.Exercises, offered, name), "")
	}
	const main = "cmd/lab-training/main.go"
	_, added := p.files[main]
	if exercise, _ := check.Find(name, check.MainPart); exercise.File == "" || added {
		return
	}
	// A Go exercise is built into the lab, together with all the others.
	for _, file := range check.AnswerFiles() {
		p.add(root, path.Join(course.Exercises, file), "")
	}
	for _, file := range []string{main, "go.mod", "go.sum", "worksheets/embed.go"} {
		p.add(root, file, "")
	}
	sources, err := Sources(root, "internal")
	p.fail(err)
	for _, file := range sources {
		if !strings.HasSuffix(file, "_test.go") && !strings.Contains(file, "/testdata/") &&
			!strings.HasPrefix(file, "internal/e2e/") {
			p.add(root, file, "")
		}
	}
}

// addFolder adds nothing if there is no such folder.
func (p *packer) addFolder(tree fs.FS, folder, into string) {
	names, err := Sources(tree, folder)
	if !errors.Is(err, fs.ErrNotExist) {
		p.fail(err)
	}
	for _, name := range names {
		p.add(tree, name, into)
	}
}

func (p *packer) add(tree fs.FS, name, into string) {
	if p.err != nil {
		return
	}
	info, err := fs.Lstat(tree, name)
	switch {
	case err != nil:
		p.fail(err)
	case !info.Mode().IsRegular():
		p.fail(fmt.Errorf("%s is a link, or no plain file", name))
	case slices.Contains(strings.Split(strings.ToLower(name), "/"), course.Solutions) &&
		!strings.HasPrefix(name, "internal/"):
		p.fail(fmt.Errorf("%s is among the solutions, which students must not get", name))
	default:
		content, err := readAtMost(tree, name, mostBytes-p.size)
		p.fail(err)
		file := Shipped(path.Join(into, name), content)
		if info.Mode()&0o100 != 0 {
			file.Mode = Executable
		}
		p.files[file.Name], p.size = file, p.size+int64(len(content))
	}
}

func (p *packer) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func readAtMost(tree fs.FS, name string, limit int64) ([]byte, error) {
	file, err := tree.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s takes the bundle past %d MiB", name, mostBytes>>20)
	}
	return content, err
}
