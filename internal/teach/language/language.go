// Package language builds and launches the exercises that are not written in Go.
package language

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"acklab/internal/home"
	"acklab/internal/platform/exit"
)

// Language is one that has starters in exercises/.
type Language struct {
	Name, Title string
	SpeaksJMS   bool // its client does not speak STOMP

	entry   string // the file that makes a folder a project
	prepare func(builder, context.Context) (Launch, error)
}

var languages = []Language{
	{Name: "java", Title: "Java", SpeaksJMS: true, entry: pomFile, prepare: builder.java},
	{Name: "spring", Title: "Spring Boot", SpeaksJMS: true, entry: pomFile, prepare: builder.java},
	{Name: "python", Title: "Python", entry: pythonWorker, prepare: builder.python},
	{Name: "node", Title: "Node.js", entry: nodeWorker, prepare: builder.node},
}

// Names lists what Find knows.
func Names() []string {
	var names []string
	for _, l := range languages {
		names = append(names, l.Name)
	}
	return names
}

// Go is the one language that Find does not know: an answer in it is built into the lab.
const Go = "go"

// WithGo lists every value of --lang.
func WithGo() []string { return append([]string{Go}, Names()...) }

// Find looks a language up by its Name.
func Find(name string) (Language, bool) {
	i := slices.IndexFunc(languages, func(l Language) bool { return l.Name == name })
	if i < 0 {
		return Language{}, false
	}
	return languages[i], true
}

// Project is an exercise's folder. The root is exercises/ or solutions/.
func (l Language) Project(root, exercise string) string {
	return filepath.Join(root, l.Name, exercise)
}

// Launch starts a worker's runtime directly, with no build tool in between.
type Launch struct {
	Args []string
	Dir  string
	Env  []string // to be added to the caller's
}

// BuildError means that the student's code does not compile.
type BuildError struct {
	Output string // the compiler's own lines
}

func (e *BuildError) Error() string { return "Your code does not compile:\n" + e.Output }

// Prepare fetches and builds whatever has changed, and tells say before anything slow.
// Code that does not compile gives a *BuildError.
func (l Language) Prepare(ctx context.Context, project string, say func(format string, args ...any)) (Launch, error) {
	project, err := filepath.Abs(project)
	if err != nil {
		return Launch{}, err
	}
	if _, err := os.Stat(filepath.Join(project, l.entry)); err != nil {
		return Launch{}, unreadable(err)
	}
	return prepareIn(ctx, say, func(b builder) (Launch, error) {
		b.project = project
		return l.prepare(b, ctx)
	})
}

// prepareIn runs a build in the cache.
func prepareIn(
	ctx context.Context, say func(format string, args ...any), prepare func(builder) (Launch, error),
) (Launch, error) {
	cache, err := home.Cache()
	if err != nil {
		return Launch{}, unwritable(err)
	}
	launch, err := prepare(builder{cache: filepath.Join(cache, "workers"), say: say})
	if ctx.Err() != nil { // A tool that was interrupted is not at fault.
		return Launch{}, ctx.Err()
	}
	return launch, err
}

func unreadable(err error) error {
	return exit.Errorf(exit.Usage, "The exercise cannot be read (%w). Restore it from the ZIP that the lab came in.", err)
}

func unwritable(err error) error {
	return exit.Errorf(exit.Usage,
		"The build cannot be stored (%w). Set LAB_CACHE to a folder that you can write to.", err)
}
