package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"acklab/internal/platform/exit"
)

// A classroom's network may be slow, so only silence ends a download.
const stallLimit = time.Minute

var (
	errChecksum = errors.New("the file that arrived has the wrong checksum")
	errStalled  = errors.New("the server stopped sending")
)

// download tries each web folder in turn, or only the one that LAB_ARTEMIS_MIRROR names.
func (i installer) download(ctx context.Context, archive string) error {
	folders := i.webFolders
	if mirror := os.Getenv("LAB_ARTEMIS_MIRROR"); mirror != "" {
		folders = []string{mirror}
	}
	var failures []string
	for _, folder := range folders {
		address := strings.TrimRight(folder, "/") + "/" + archiveName
		err := i.downloadFrom(ctx, address, archive)
		if err == nil || ctx.Err() != nil {
			return err
		}
		failures = append(failures, fmt.Sprintf("%s (%s)", withoutPassword(address), excerpt(err.Error())))
	}
	return exit.Errorf(exit.Failure, "Cannot download Artemis from %s. Behind a proxy, set HTTPS_PROXY. "+
		"Try again, or get that file another way and run: lab broker install --from %s",
		strings.Join(failures, " or "), archiveName)
}

func withoutPassword(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Redacted()
	}
	return "LAB_ARTEMIS_MIRROR"
}

func (i installer) downloadFrom(ctx context.Context, address, archive string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(errStalled) })
	defer stall.Stop()

	body, err := get(ctx, address)
	if err != nil {
		return err
	}
	defer body.Close()
	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	bar := i.progressBar()
	// One byte too many is enough to fail the checksum.
	_, err = io.Copy(io.MultiWriter(file, bar, postponer{stall}), io.LimitReader(body, i.archiveSize+1))
	bar.Close()
	if err = cmp.Or(err, file.Close()); err != nil {
		return err
	}
	if !i.matchesArchive(archive) {
		return errChecksum
	}
	return nil
}

func get(ctx context.Context, address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	// Or Go would unzip what a server labels as gzip-encoded, and change its checksum.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("the server said %s", response.Status)
	}
	return response.Body, nil
}

// withoutURL drops the address, which the caller's sentence has already.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

func (i installer) progressBar() *progressbar.ProgressBar {
	out := io.Discard
	if i.Terminal {
		out = i.Progress
	}
	return progressbar.NewOptions64(i.archiveSize+1, // A full bar would refuse the byte too many.
		progressbar.OptionSetWriter(out),
		progressbar.OptionShowBytes(true),
		progressbar.OptionSetWidth(30),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish())
}

// postponer restarts the stall timer whenever bytes arrive.
type postponer struct{ stall *time.Timer }

func (p postponer) Write(data []byte) (int, error) {
	p.stall.Reset(stallLimit)
	return len(data), nil
}
