package language

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"acklab/internal/platform/exit"
	"acklab/internal/platform/jvm"
)

const (
	pomFile     = "pom.xml"
	javaSources = "src/main/java"
	mainClass   = "shop.Worker"
	copyJars    = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
)

var maven = requirement{"Maven 3.6.3 or later", "sudo apt install maven", "brew install maven",
	"unpack the ZIP from maven.apache.org, and add its bin folder to PATH"}

// A worker is started again after every kill, and lives for seconds.
var quickStart = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"}

// javaBuild is a compiled project, as entries of a class path.
type javaBuild struct{ runtime, classes, jars string }

func (j javaBuild) launch(main string, entries ...string) Launch {
	return Launch{
		Args: slices.Concat([]string{j.runtime}, quickStart, []string{"-cp", classPath(entries...), main}), Env: jvm.Env(),
	}
}

func (b builder) java(ctx context.Context) (Launch, error) {
	built, err := b.compileJava(ctx, b.project)
	if err != nil {
		return Launch{}, err
	}
	launch := built.launch(mainClass, built.classes, filepath.FromSlash("src/main/resources"), built.jars)
	launch.Dir = b.project
	return launch, nil
}

// CheckJavaTools says what to install, if a Java project could not be built here.
func CheckJavaTools(ctx context.Context) error {
	if _, _, err := jvm.FindJDK(ctx); err != nil {
		return err
	}
	_, err := findMaven()
	return err
}

func findMaven() (string, error) {
	mvn, err := exec.LookPath("mvn")
	if err != nil {
		return "", maven.unmet("mvn is not on PATH")
	}
	return mvn, nil
}

// compileJava has Maven fetch the libraries, and calls javac itself: an edit then costs a second, and an IDE may keep
// target/.
func (b builder) compileJava(ctx context.Context, name string) (javaBuild, error) {
	if strings.ContainsRune(b.cache, filepath.ListSeparator) {
		return javaBuild{}, exit.Errorf(exit.Usage,
			"Java cannot load classes from %s, because of the %q. Set LAB_CACHE to another folder.",
			b.cache, filepath.ListSeparator)
	}
	java, javac, err := jvm.FindJDK(ctx)
	if err != nil {
		return javaBuild{}, err
	}
	jars, err := b.fetchJars(ctx)
	if err != nil {
		return javaBuild{}, err
	}
	sources, err := b.javaFiles()
	if err != nil {
		return javaBuild{}, err
	}
	key, err := b.fingerprintFiles(sources, jars, strconv.Itoa(java.Major))
	if err != nil {
		return javaBuild{}, err
	}
	classes, err := b.cached(ctx, "classes-"+key, func(scratch string) error {
		b.say("Compiling %s.", name)
		args := []string{
			"-encoding", "UTF-8", "-g", "-parameters", "-implicit:none", "-cp", classPath(scratch, jars), "-d", scratch,
		}
		for _, flag := range quickStart {
			args = append(args, "-J"+flag)
		}
		return compileError(run(ctx, b.project, jvm.Env(), javac, append(args, sources...)...))
	})
	return javaBuild{java.Path, classes, jars}, err
}

func classPath(entries ...string) string {
	return strings.Join(entries, string(filepath.ListSeparator))
}

// fetchJars returns a class path entry for all of the pom's libraries.
func (b builder) fetchJars(ctx context.Context) (string, error) {
	pom, err := os.ReadFile(filepath.Join(b.project, pomFile))
	if err != nil {
		return "", unreadable(err)
	}
	dir, err := b.cached(ctx, "jars-"+fingerprint(string(pom)), func(scratch string) error {
		mvn, err := findMaven()
		if err != nil {
			return err
		}
		b.say("Fetching the libraries in %s with Maven. The first time can take a few minutes.", pomFile)
		// Maven works on a copy, so that no argument is a path: on Windows they pass through a batch file.
		if err := os.WriteFile(filepath.Join(scratch, pomFile), pom, 0o644); err != nil {
			return unwritable(err)
		}
		// -U, or Maven would remember a failed download for a day.
		output, err := run(ctx, scratch, jvm.Env(), mvn, "-q", "-B", "-U", copyJars, "-DincludeScope=runtime",
			"-DoutputDirectory=.")
		if strings.Contains(output, "requires Maven version") {
			return maven.unmet(mvn + " is older")
		}
		output, _, _ = strings.Cut(output, "[ERROR] \n[ERROR] To see the full stack trace")
		return fetchError("Maven", pomFile, output, err)
	})
	return filepath.Join(dir, "*"), err
}

func (b builder) javaFiles() ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(b.project), javaSources, func(file string, entry fs.DirEntry, err error) error {
		// Editors and macOS leave hidden files with the same ending.
		if err == nil && path.Ext(file) == ".java" && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.FromSlash(file))
		}
		return err
	})
	if err != nil {
		return nil, unreadable(err)
	}
	return files, nil
}
