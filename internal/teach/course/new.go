package course

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The patterns leave out what a build or a linter puts beside the sources.
//
//go:embed all:template/all template/python template/java/*/*/*/pom.xml template/java/*/*/*/src
var template embed.FS

// TemplateLanguages are those in which a new course's exercise can be. The first is the default.
var TemplateLanguages = []string{"python", "java"}

// inJava rewrites the texts, which are for Python.
var inJava = strings.NewReplacer(
	"command: python3 worker.py", "languages: [Java]",
	"`exercises/parcels/worker.py`", "`Worker.java`, under `exercises/java/parcels/src/`",
	"Python 3.10 or later", "JDK 17 and Maven",
	`title = "Parcels"`, `title = "Parcels"`+"\n"+`language = "java"`+"\n"+`engine = "artemis"`,
)

// WriteTemplate writes a small course that works as it stands.
func WriteTemplate(dir, language string) error {
	for _, part := range []string{"all", language} {
		files, err := fs.Sub(template, "template/"+part)
		if err == nil {
			err = os.CopyFS(dir, files)
		}
		if err != nil {
			return err
		}
	}
	if language != "java" {
		return nil
	}
	for _, name := range []string{ManifestFile, "parcels.md", "RUN.md"} {
		text, _ := template.ReadFile("template/all/" + name) // It has just been copied.
		if err := os.WriteFile(filepath.Join(dir, name), []byte(inJava.Replace(string(text))), 0o644); err != nil {
			return err
		}
	}
	return nil
}
