package launcher

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

// In the order of their names. Each holds the text "jar".
var fakeJars = []string{bootJar, "artemis-server-" + Version + ".jar", "artemis-stomp-protocol-" + Version + ".jar"}

func writeFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "lib"), 0o755))
	for _, jar := range fakeJars {
		must(t, os.WriteFile(filepath.Join(dir, "lib", jar), []byte("jar"), 0o644))
	}
	return dir
}

func writeFile(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my copy.tar.gz")
	must(t, os.WriteFile(path, content, 0o644))
	return path
}

func makeArchive(t *testing.T, extra ...*tar.Header) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipper)
	for _, jar := range fakeJars {
		must(t, entries.WriteHeader(&tar.Header{Name: folderName + "/lib/" + jar, Size: 3}))
		_, err := entries.Write([]byte("jar"))
		must(t, err)
	}
	for _, entry := range extra {
		must(t, entries.WriteHeader(entry))
	}
	must(t, errors.Join(entries.Close(), zipper.Close()))
	return archive.Bytes()
}

// world is an empty cache, no Maven, and a local mirror of a tiny release.
type world struct {
	installer
	archive  []byte
	requests atomic.Int32
}

// newWorld lets first, if set, answer the mirror's first request.
func newWorld(t *testing.T, first func(w http.ResponseWriter, r *http.Request, archive []byte)) *world {
	t.Helper()
	w := &world{archive: makeArchive(t)}
	w.release = release{
		archiveSize:   int64(len(w.archive)),
		archiveSHA512: fmt.Sprintf("%x", sha512.Sum512(w.archive)),
		jarsSHA512:    fmt.Sprintf("%x", sha512.Sum512([]byte("jarjarjar"))),
	}
	mirror := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if w.requests.Add(1) == 1 && first != nil {
			first(out, r, w.archive)
		} else if r.URL.Path == "/"+archiveName {
			_, _ = out.Write(w.archive)
		}
	}))
	t.Cleanup(mirror.Close)
	t.Setenv("LAB_ARTEMIS_MIRROR", mirror.URL+"/")
	t.Setenv("LAB_CACHE", filepath.Join(t.TempDir(), "caché"))
	t.Setenv("ARTEMIS_HOME", "")
	t.Setenv("PATH", t.TempDir())
	return w
}

func (w *world) wantSource(t *testing.T, source string) {
	t.Helper()
	got, err := w.install(t.Context())
	must(t, err)
	if dir, ok := Installed(); got.Source != source || !w.matchesFolder(got.Dir) || !ok || dir != got.Dir {
		t.Fatalf("got %+v, want source %s; Installed gives %q", got, source, dir)
	}
}

func wantNothingInstalled(t *testing.T) {
	t.Helper()
	if dir, ok := Installed(); ok {
		t.Fatalf("%s counts as installed", dir)
	}
}

func TestConcurrentInstallsDownloadOnce(t *testing.T) {
	w := newWorld(t, nil)
	wantNothingInstalled(t)
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			_, err := w.install(t.Context())
			return err
		})
	}
	must(t, group.Wait())
	w.wantSource(t, "cache")
	if n := w.requests.Load(); n != 1 {
		t.Errorf("%d downloads", n)
	}
}

func TestProgressBarNeedsATerminal(t *testing.T) {
	for _, terminal := range []bool{false, true} {
		w := newWorld(t, nil)
		var progress strings.Builder
		w.Progress, w.Terminal = &progress, terminal
		w.wantSource(t, "download")
		if got := progress.String(); !strings.HasPrefix(got, "Downloading") || strings.Contains(got, "\r") != terminal {
			t.Errorf("terminal=%v: %q", terminal, got)
		}
	}
}

func TestBadDownloadIsNeverUsed(t *testing.T) {
	for name, answer := range map[string]func(http.ResponseWriter, *http.Request, []byte){
		"absent":   func(w http.ResponseWriter, r *http.Request, _ []byte) { http.NotFound(w, r) },
		"corrupt":  func(w http.ResponseWriter, _ *http.Request, a []byte) { _, _ = w.Write(bytes.ToUpper(a)) },
		"too long": func(w http.ResponseWriter, _ *http.Request, a []byte) { _, _ = w.Write(bytes.Repeat(a, 2)) },
		"cut short": func(w http.ResponseWriter, _ *http.Request, a []byte) {
			w.Header().Set("Content-Length", fmt.Sprint(len(a)))
			_, _ = w.Write(a[:len(a)/2])
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, answer)
			_, err := w.install(t.Context())
			wantError(t, err, "Cannot download", "HTTPS_PROXY", "--from")
			wantNothingInstalled(t)
			w.wantSource(t, "download")
		})
	}
}

func TestTheNextSourceIsTriedWhenOneRefuses(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, _ *http.Request, _ []byte) { w.WriteHeader(http.StatusTooManyRequests) })
	mirror := os.Getenv("LAB_ARTEMIS_MIRROR")
	w.webFolders = []string{mirror + "throttled", mirror}
	t.Setenv("LAB_ARTEMIS_MIRROR", "")
	w.wantSource(t, "download")
}

func TestInterruptedInstallIsNeverUsed(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	w := newWorld(t, func(_ http.ResponseWriter, r *http.Request, _ []byte) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := w.install(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	// What a killed install would have left.
	must(t, os.CopyFS(filepath.Join(cache(os.Getenv("LAB_CACHE")).scratch(), folderName), os.DirFS(writeFolder(t))))
	wantNothingInstalled(t)
	w.wantSource(t, "download")
}

func TestMavenComesBeforeTheDownload(t *testing.T) {
	maven := fakeTool(t, "mvn")
	for _, c := range []struct{ name, serves, source string }{
		{"works", writeFile(t, makeArchive(t)), "maven"},
		{"corrupt", writeFile(t, []byte("other")), "download"},
		{"fails", "", "download"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, nil)
			t.Setenv("PATH", maven)
			t.Setenv("FAKE_MAVEN_ARCHIVE", c.serves)
			w.wantSource(t, c.source)
		})
	}
}

func TestFromFillsAndMendsTheCache(t *testing.T) {
	for source, path := range map[string]string{"archive": writeFile(t, makeArchive(t)), "folder": writeFolder(t)} {
		w := newWorld(t, nil)
		w.From = path
		w.wantSource(t, source)
		dir, _ := Installed()
		must(t, os.Truncate(filepath.Join(dir, "lib", bootJar), 1))
		w.wantSource(t, source)
		w.From = ""
		w.wantSource(t, "cache")
	}
}

func TestArtemisHome(t *testing.T) {
	w := newWorld(t, nil)
	t.Setenv("ARTEMIS_HOME", writeFile(t, w.archive))
	w.wantSource(t, "archive")

	folder := writeFolder(t)
	t.Setenv("ARTEMIS_HOME", folder)
	w.wantSource(t, "folder")
	if dir, _ := Installed(); dir != folder {
		t.Errorf("uses %s", dir)
	}

	t.Setenv("ARTEMIS_HOME", t.TempDir())
	_, err := w.install(t.Context())
	wantError(t, err, "ARTEMIS_HOME names", Version)
}

func TestBadFromIsRefused(t *testing.T) {
	w := newWorld(t, nil)
	for _, w.From = range []string{filepath.Join(t.TempDir(), "absent"), t.TempDir(), writeFile(t, w.archive[:20])} {
		_, err := w.install(t.Context())
		wantError(t, err, "--from names "+w.From, "leave --from out")
		wantNothingInstalled(t)
	}
}

func TestUnpackStaysInItsFolder(t *testing.T) {
	for _, entry := range []*tar.Header{
		{Name: folderName + "/../outside"},
		{Name: "outside"},
		{Name: folderName + "/link", Typeflag: tar.TypeSymlink, Linkname: ".."},
	} {
		parent := t.TempDir()
		err := unpack(t.Context(), writeFile(t, makeArchive(t, entry)), filepath.Join(parent, "target"))
		if beside, _ := os.ReadDir(parent); err == nil || len(beside) != 1 {
			t.Errorf("%s: %v, leaving %v", entry.Name, err, beside)
		}
	}
}
