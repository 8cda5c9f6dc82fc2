//go:build full && unix

package language

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestPrepareFetchesOnceAndFollowsEdits(t *testing.T) {
	for _, c := range []struct{ language, file, usesItsLibrary string }{
		{"java", "src/main/java/shop/Worker.java", `package shop; class Worker { public static void main(String[] args) {
			System.out.print(jakarta.jms.Message.class.isInterface() ? "edited" : ""); } }`},
		{"python", pythonWorker, `import stomp; print("edited")`},
		{"node", nodeWorker, `import("typescript").then(() => console.log("edited"));`},
	} {
		t.Run(c.language, func(t *testing.T) {
			l, project := starter(t, c.language)
			t.Setenv("LC_ALL", "C")
			var fetches atomic.Int32
			say := func(format string, _ ...any) {
				if strings.HasPrefix(format, "Fetching") {
					fetches.Add(1)
				}
			}
			var both errgroup.Group
			for range 2 {
				both.Go(func() error {
					_, err := l.Prepare(t.Context(), project, say)
					return err
				})
			}
			must(t, both.Wait())
			_, err := l.Prepare(t.Context(), project, func(format string, _ ...any) {
				t.Errorf("nothing changed, but: %s", format)
			})
			must(t, err)

			must(t, os.WriteFile(filepath.Join(project, c.file), []byte("\n} broken\n"), 0o644))
			_, err = l.Prepare(t.Context(), project, say)
			refusal, ok := errors.AsType[*BuildError](err)
			if !ok || !strings.Contains(refusal.Output, c.file) || !strings.Contains(refusal.Output, "} broken") {
				t.Fatalf("want the compiler's lines, got %v", err)
			}
			t.Log(refusal.Output)

			must(t, os.WriteFile(filepath.Join(project, c.file), []byte(c.usesItsLibrary), 0o644))
			launch, err := l.Prepare(t.Context(), project, say)
			must(t, err)
			if output, err := run(t.Context(), launch.Dir, launch.Env, launch.Args[0], launch.Args[1:]...); output != "edited" ||
				err != nil {
				t.Errorf("%q gave %q, %v", launch.Args, output, err)
			}
			if n := fetches.Load(); n != 1 {
				t.Errorf("fetched %d times", n)
			}
		})
	}
}
