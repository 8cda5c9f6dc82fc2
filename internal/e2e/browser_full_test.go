//go:build full

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	devtools "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"acklab/internal/exit"
)

// browser is one session of headless Chromium.
type browser struct {
	lab
	tab  context.Context
	quit func()
}

func (l lab) browse(profile string) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.UserDataDir(profile), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, release := chromedp.NewExecAllocator(l.ctx(), options...)
	tab, _ := chromedp.NewContext(allocator)
	b := browser{l, tab, sync.OnceFunc(func() {
		_ = chromedp.Cancel(tab)
		release()
	})}
	l.Cleanup(b.quit)
	return b
}

// profileDir is removed without complaint, since Chromium's helpers write to it as they die.
func profileDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "acklab-chromium-")
	must(t, err)
	atExit(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) browser {
	b.Helper()
	must(b.T, chromedp.Do(b.tab, steps...))
	return b
}

// sees waits for a condition, in which $ and $$ select and text() is what a person can read.
func (b browser) sees(condition string) browser {
	b.Helper()
	script := `(($, $$, text) => ` + condition + `)(s => document.querySelector(s), s => [...document.querySelectorAll(s)], s => document.querySelector(s)?.innerText ?? "")`
	if _, err := chromedp.Run(b.tab, chromedp.Poll[chromedp.Void](script, chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(patience))); err != nil {
		page, _ := chromedp.Run(b.tab, chromedp.Evaluate[string]("document.body.innerText"))
		b.Fatalf("%s: %v\n%.3000s", condition, err, page)
	}
	return b
}

func (b browser) reads(selector, phrase string) browser {
	b.Helper()
	return b.sees(fmt.Sprintf("text(%q).includes(%q)", selector, phrase))
}

func TestAStationPageInABrowser(t *testing.T) {
	t.Parallel()
	l, profile, downloads := onShared(t, "builtin"), profileDir(t), t.TempDir()
	url := l.guide()
	l.ok("s05 produce --id ack-demo --namespace pilot-ack")
	b := l.browse(profile).do(chromedp.Navigate(url+"setup.html")).reads(".command", "./scripts/lab version")
	b.do(chromedp.SendKeys("#platform", "W")).reads(".command", `.\scripts\lab.cmd version`)
	b.do(chromedp.Navigate(url+"dead-letters.html")).reads(".command", `.\scripts\lab.cmd s05 produce --count 1 --id ack-demo`)

	b.sees(`!text("#run").includes("reason=requested") && !text("#hints").includes("boundary") && !text(".question").includes("lends")`)
	b.do(chromedp.Click("#run summary")).reads("#run", "SEND businessId=ack-demo")
	b.do(chromedp.Click("#next-hint")).sees(`text("#hints").includes("boundary") && !text("#hints").includes("why five")`)
	b.do(chromedp.Click("#next-hint")).reads("#hints", "why five")
	b.do(chromedp.Click(".question .choice:nth-of-type(1)")).sees(`text(".feedback") === ""`)
	b.do(chromedp.Click(".check")).reads(".feedback", "✗ Not quite. Delivery only lends")
	b.do(chromedp.Click(".question .choice:nth-of-type(2)"), chromedp.Click(".check")).reads(".feedback", "✓ Right.")

	_, err := chromedp.CallBrowser(b.tab, devtools.SetDownloadBehavior, devtools.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads})
	must(t, err)
	b.do(chromedp.SendKeys("#predict textarea", "It comes back."), chromedp.Click("#checklist input"), chromedp.Click("#download"))
	l.eventually("the notes with the evidence", func() bool {
		notes, _ := os.ReadFile(filepath.Join(downloads, "dead-letters-notes.md"))
		return strings.Contains(string(notes), "It comes back.") && strings.Contains(string(notes), "business ID ack-demo")
	})
	b.quit()

	l.browse(profile).do(chromedp.Navigate(url+"dead-letters.html")).reads(".command", "./scripts/lab s05").
		sees(`$("textarea").value === "" && !$("input:checked") && !$(".hint:not([hidden])")`).
		sees(`localStorage.length + sessionStorage.length === 0 && document.cookie === ""`)
}

func TestTheLiveViewFollowsTheTerminals(t *testing.T) {
	t.Parallel()
	l := inNewHome(t, "builtin")
	b := l.browse(profileDir(t)).do(chromedp.Navigate(l.guide()+"live.html")).reads("#picture .trouble", "The broker is down")
	l.ok("broker start --detach")
	l.ok("s06 produce --count 3 --namespace pilot-retry")
	b.sees(`$$(".lane.pending").length === 3 && !text("#picture").includes("is down")`)
	l.ok("s06 consume --count 5 --namespace pilot-retry")
	b.reads(".lane.dead", "attempt 3").sees(`$(".flow").ariaLabel.includes("2 done, 0 waiting to retry, 1 in the DLQ")`)
	l.ok("s06 replay --namespace pilot-retry")
	l.run("s06 consume --crash=after-work --namespace pilot-retry").is(exit.Crash)
	l.ok("s06 consume --namespace pilot-retry")
	b.reads(".lane.doubled", "×2 DOUBLED").reads(".lane.doubled", "message 2").reads(".lane.doubled", "✗ crash")

	const markup = `<img src=x onerror="window.ran=1"><b>bold</b>`
	l.run("s05 produce --namespace markup --id", markup).is(exit.OK)
	b.reads(".lane .id", markup).sees(`!$("#picture img") && window.ran === undefined`)
	b.do(chromedp.SendKeys("#find", "no such order")).sees(`$$(".lane").length === 0`)
}
