//go:build full

package course_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of every page of the guide")

func TestEveryPageFitsItsWindow(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin").With("LAB_NAMESPACE=pilot-retry")
	l.OK("broker start --detach")
	longest := strings.Repeat("w", 64)
	l.OK("s05 produce --namespace " + longest)
	l.OK("s06 produce --count 3 --id parcel")
	l.Exec("s06 consume --crash=after-work").Is(exit.Crash)
	l.OK("s06 consume --drain")
	l.OK("s06 replay")
	l.OK("s06 consume")
	url, b := l.Guide(), browse(l, profileDir(t))
	for _, page := range append(e2e.BuiltinCourse(t).Names(), "index", "live") {
		b.do(chromedp.Navigate(url + page + ".html")).sees(`!$("#picture") || $(".row")`)
		for _, width := range []int64{320, 640, 1366} {
			b.do(chromedp.EmulateViewport(width, 768)).
				sees(fmt.Sprintf("innerWidth === %d && document.documentElement.scrollWidth <= innerWidth", width))
			b.sees(`$$(".flow text").every((label) => !label.getBoundingClientRect().height || ` +
				`label.getBoundingClientRect().height >= 12)`)
			if *screenshots != "" {
				b.photograph(fmt.Sprint(page, "-", width))
			}
		}
	}
	if *screenshots != "" {
		b.portray("live")
		b.colorScheme("light")
		png, err := chromedp.Run(b.tab, chromedp.Screenshot("main"))
		e2e.Must(t, err)
		e2e.Must(t, os.WriteFile(filepath.Join(*screenshots, "timeline.png"), png, 0o600))
	}
	b.do(chromedp.EmulateViewport(320, 768), chromedp.Navigate(url+"live.html?namespace="+longest)).
		reads(".score", longest).sees("document.documentElement.scrollWidth <= 320")
}

// portray sees that the page fits as it stands, and photographs and prints it if -screenshots asks for that.
func (b browser) portray(name string) {
	b.Helper()
	b.do(chromedp.EmulateViewport(320, 768)).sees("innerWidth === 320 && document.documentElement.scrollWidth <= 320").
		do(chromedp.EmulateViewport(1366, 768))
	if *screenshots == "" || b.Engine == "artemis" {
		return
	}
	for _, width := range []int64{360, 1366} {
		b.do(chromedp.EmulateViewport(width, 768)).photograph(fmt.Sprint("student-", name, "-", width))
	}
	printed, err := chromedp.Call(b.tab, page.PrintToPDF, page.PrintToPDFParams{})
	e2e.Must(b.T, err)
	e2e.Must(b.T, os.WriteFile(filepath.Join(*screenshots, "student-"+name+".pdf"), printed.Data, 0o600))
}

func (b browser) colorScheme(theme string) {
	_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
	e2e.Must(b.T, err)
}

func (b browser) photograph(name string) {
	for _, theme := range []string{"light", "dark"} {
		b.colorScheme(theme)
		png, err := chromedp.Run(b.tab, chromedp.FullScreenshot(100))
		e2e.Must(b.T, err)
		e2e.Must(b.T, os.WriteFile(filepath.Join(*screenshots, name+"-"+theme+".png"), png, 0o600))
	}
}
