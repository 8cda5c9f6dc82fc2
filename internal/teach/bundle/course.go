package bundle

import (
	"bytes"
	"encoding/json"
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
	"acklab/internal/teach/worksheet"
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
		if sheet.HasCode() && !sheet.IsOwn() {
			p.addBuiltinExercise(lab.Root, sheet)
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
		labs := p.files["RUN.md"].Content
		p.add(own, "RUN.md", "")
		p.appendTo("RUN.md", labs)
	}
	p.addFolder(os.DirFS(c.StarterDir()), ".", course.Exercises)
	p.fitToLanguage(c)
	p.requireStarters(c)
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

// appendTo puts the lab's own page under the course's words, whatever an editor saved those as.
func (p *packer) appendTo(name string, labs []byte) {
	lines, err := worksheet.Lines(p.files[name].Content)
	if err != nil {
		p.fail(fmt.Errorf("%s:%w", name, err))
	}
	own := strings.TrimSpace(strings.Join(lines, "\n"))
	if !bytes.HasPrefix(labs, []byte(own)) { // Else the lab comes from a ZIP of this very course.
		labs = slices.Concat([]byte(own+"\n\n---\n\n"), labs)
	}
	p.files[name] = Shipped(name, labs)
}

// requireStarters finds an exercise that the lab lacks, as one from an older ZIP may.
func (p *packer) requireStarters(c *course.Course) {
	for _, project := range c.Projects() {
		folder := path.Join(course.Exercises, project)
		within := func(name string) bool { return strings.HasPrefix(name, folder+"/") }
		if c.Language != "" && !slices.ContainsFunc(slices.Collect(maps.Keys(p.files)), within) {
			p.fail(fmt.Errorf("the lab that it is packed with has no %s", folder))
		}
	}
}

// fitToLanguage leaves out the starters in other languages than the course's, and notes the rest as they are.
func (p *packer) fitToLanguage(c *course.Course) {
	starters := course.Starters{}
	if c.Language != "" {
		contents := map[string][]byte{}
		for name, file := range p.files {
			inside, isStarter := strings.CutPrefix(name, course.Exercises+"/")
			top, _, _ := strings.Cut(inside, "/")
			if _, isLanguage := language.Find(top); isStarter && isLanguage && top != c.Language {
				delete(p.files, name)
			} else if isStarter {
				contents[inside] = file.Content
			}
		}
		for _, project := range c.Projects() {
			starters[project] = course.Digest(contents, project)
		}
	}
	name := path.Join(course.RootFolder, course.StartersFile)
	listed, _ := json.MarshalIndent(starters, "", "  ") // It holds only texts.
	p.files[name] = Shipped(name, listed)
}

func (p *packer) addBuiltinExercise(root fs.FS, sheet *worksheet.Sheet) {
	for _, project := range course.Projects(sheet) {
		p.addFolder(root, path.Join(course.Exercises, project), "")
	}
	const main = "cmd/lab-training/main.go"
	_, added := p.files[main]
	exercise, _ := check.Find(sheet.Exercise, check.MainPart)
	if exercise.File == "" || added || (sheet.Preferred != "" && sheet.Preferred.ID() != language.Go) {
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
			!strings.HasPrefix(file, "internal/e2e/") && !strings.HasPrefix(file, "internal/station/xa/worker/") {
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
