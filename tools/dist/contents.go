package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"acklab/internal/teach/language"
)

const (
	plain      fs.FileMode = 0o644
	executable fs.FileMode = 0o755
)

type file struct {
	name    string // from the lab root, with slashes
	content []byte
	mode    fs.FileMode
}

// commonFiles is all of a bundle but its binary. The worksheets come with the source, which embeds them.
func commonFiles() ([]file, error) {
	names, err := trainingSources()
	if err != nil {
		return nil, err
	}
	demos, err := fs.Glob(os.DirFS("."), "scripts/demos/*.md")
	if err != nil {
		return nil, err
	}
	starters, err := starterFiles(os.DirFS("."))
	if err != nil {
		return nil, err
	}
	names = slices.Concat(names, demos, starters, []string{"RUN.md", "go.mod", "go.sum", "scripts/lab", "scripts/lab.cmd"})
	slices.Sort(names)
	var files []file
	for _, name := range slices.Compact(names) {
		if strings.HasPrefix(name, "solutions/") {
			return nil, fmt.Errorf("cmd/lab-training needs %s, which would give the answer away. Remove that import.", name)
		}
		content, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, shipped(name, content))
	}
	return files, nil
}

// toolOutput matches what build tools, editors and file managers leave in a project.
var toolOutput = regexp.MustCompile(`^(target|node_modules|__pycache__|venv|\..+|.+\.iml)$`)

// starterFiles lists the exercises in other languages than Go.
func starterFiles(tree fs.FS) ([]string, error) {
	var names []string
	err := fs.WalkDir(tree, "exercises", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		folder, _, _ := strings.Cut(strings.TrimPrefix(name, "exercises/"), "/")
		_, isStarter := language.Find(folder)
		switch output := toolOutput.MatchString(entry.Name()); {
		case output && entry.IsDir():
			return fs.SkipDir
		case isStarter && !output && !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// shipped sets the launchers' line ends and modes, whatever the checkout made of them.
func shipped(name string, content []byte) file {
	lf, crlf := []byte("\n"), []byte("\r\n")
	switch name {
	case "scripts/lab":
		return file{name, bytes.ReplaceAll(content, crlf, lf), executable}
	case "scripts/lab.cmd":
		return file{name, bytes.ReplaceAll(bytes.ReplaceAll(content, crlf, lf), lf, crlf), plain}
	default:
		return file{name, content, plain}
	}
}

// listFiles prints each file of the module's own packages, after its import path.
const listFiles = `{{if and .Module .Module.Main}}` +
	`{{range .GoFiles}}{{$.ImportPath}}/{{.}}{{"\n"}}{{end}}` +
	`{{range .EmbedFiles}}{{$.ImportPath}}/{{.}}{{"\n"}}{{end}}{{end}}`

// trainingSources lists what the exercises need to build on every platform,
// since a student's Go need not match their bundle.
func trainingSources() ([]string, error) {
	var names []string
	for _, p := range platforms {
		listed, err := goFor(p, "list", "-deps", "-f", listFiles, "./cmd/lab-training")
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(listed) {
			if name, ours := strings.CutPrefix(strings.TrimSpace(line), "acklab/"); ours {
				names = append(names, name)
			}
		}
	}
	return names, nil
}
