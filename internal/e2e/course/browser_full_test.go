//go:build full

package course_test

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	devtools "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/yuin/goldmark"

	"acklab/internal/e2e"
	"acklab/internal/event"
	"acklab/internal/platform/exit"
)

// browser is one session of headless Chromium.
type browser struct {
	e2e.Lab
	tab  context.Context
	quit func()
}

// unusedFeatures are chromedp's own two, then the toolbar's pages and a spare renderer, which nearly double a start.
const unusedFeatures = "Translate,BlinkGenPropertyTrees,InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup," +
	"WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess"

func browse(l e2e.Lab, profile string) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.UserDataDir(profile), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-features", unusedFeatures))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, release := chromedp.NewExecAllocator(l.Ctx(), options...)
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
	e2e.Must(t, err)
	e2e.AtExit(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) browser {
	b.Helper()
	e2e.Must(b.T, chromedp.Do(b.tab, steps...))
	return b
}

// sees waits for a condition, in which $ and $$ select and text() is what a person can read.
func (b browser) sees(condition string) browser {
	b.Helper()
	script := `(($, $$, text) => ` + condition + `)(s => document.querySelector(s), ` +
		`s => [...document.querySelectorAll(s)], s => document.querySelector(s)?.innerText ?? "")`
	if _, err := chromedp.Run(b.tab, chromedp.Poll[chromedp.Void](script,
		chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(e2e.Patience))); err != nil {
		page, _ := chromedp.Run(b.tab, chromedp.Evaluate[string]("document.body.innerText"))
		b.Fatalf("%s: %v\n%.3000s", condition, err, page)
	}
	return b
}

// press clicks an element itself, and not its place, which a live page may give to another meanwhile.
func (b browser) press(selector string) browser {
	b.Helper()
	return b.sees(fmt.Sprintf("$(%[1]q) && ($(%[1]q).click(), true)", selector))
}

func (b browser) reads(selector, phrase string) browser {
	b.Helper()
	return b.sees(fmt.Sprintf("text(%q).includes(%q)", selector, phrase))
}

const warnsOnLeaving = `!dispatchEvent(new Event("beforeunload", {cancelable: true}))`

// What a page looks like while it cannot be kept fresh, and while it is.
const (
	allDimmed = `$$(".live").every((part) => getComputedStyle(part).opacity < 1) &&
		$$(".warning").map((warning) => warning.getBoundingClientRect())
			.some(({height, top, bottom}) => height > 0 && top >= 0 && bottom <= innerHeight + 1)`
	allFresh = `$$(".live").every((part) => getComputedStyle(part).opacity === "1") &&
		$$(".warning").every((warning) => warning.hidden)`
)

func (b browser) evaluate(script string) browser {
	b.Helper()
	_, err := chromedp.Run(b.tab, chromedp.Evaluate[bool]("{"+script+"}; true"))
	e2e.Must(b.T, err)
	return b
}

// reload goes past the page's warning, as a student can.
func (b browser) reload() browser {
	b.evaluate(`Event.prototype.preventDefault = () => {}`)
	address, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("location.href"))
	e2e.Must(b.T, err)
	return b.do(chromedp.Navigate(address))
}

func (b browser) download(station string, meanwhile ...func()) string {
	return b.save("#download", station+"-notes.md", meanwhile...)
}

// save clicks a button, does the steps while it works, and returns the file.
func (b browser) save(button, file string, meanwhile ...func()) string {
	dir := b.TempDir()
	_, err := chromedp.CallBrowser(b.tab, devtools.SetDownloadBehavior,
		devtools.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir})
	e2e.Must(b.T, err)
	b.do(chromedp.Click(button))
	for _, step := range meanwhile {
		step()
	}
	var notes []byte
	b.Eventually(file, func() bool {
		notes, _ = os.ReadFile(filepath.Join(dir, file))
		return len(notes) > 0
	})
	return string(notes)
}

func TestAStationPageInABrowser(t *testing.T) {
	t.Parallel()
	l, profile := e2e.OnShared(t, "builtin"), profileDir(t)
	url := l.Guide()
	l.OK("s05 produce --id ack-demo --namespace pilot-ack")
	b := browse(l, profile).do(chromedp.Navigate(url+"setup.html")).reads(".command", "./scripts/lab version")
	b.do(chromedp.SendKeys("#platform", "W")).reads(".command", `.\scripts\lab.cmd version`)
	b.do(chromedp.Navigate(url+"dead-letters.html")).reads(".command",
		`.\scripts\lab.cmd s05 produce --count 1 --id ack-demo`)

	b.sees(`!text("#run").includes("reason=requested") && !text("#hints").includes("boundary") && ` +
		`!text(".question").includes("lends")`)
	b.do(chromedp.Click("#run summary")).reads("#run", "SEND businessId=ack-demo")
	b.do(chromedp.Click("#next-hint")).sees(`text("#hints").includes("boundary") && !text("#hints").includes("why five")`)
	b.do(chromedp.Click("#next-hint")).reads("#hints", "why five")
	b.reads(".question", "The first answer that you check is the one that is marked")
	b.do(chromedp.Click(".question .choice:nth-of-type(1)")).sees(`text(".feedback") === ""`)
	b.do(chromedp.Click(".check")).reads(".feedback", "✗ Not quite. Delivery only lends")
	b.do(chromedp.Click(".question .choice:nth-of-type(2)"), chromedp.Click(".check")).reads(".feedback", "✓ Right.")

	b.do(chromedp.SendKeys("#reflect textarea", "It comes back."), chromedp.Click("#checklist input"))
	b.reload().
		sees(`$("textarea").value === "It comes back." && $("#checklist input").checked && $$(".question ` +
			`input")[1].checked && ` + warnsOnLeaving)
	b.reads(".feedback", "✓ Right.").reads(".question", "Your first answer is the one that counts")
	b.reads("#hints", "why five")
	l.Finds(b.download("dead-letters"), "It comes back.", "business ID ack-demo", "- [x] ", "- [ ] ", "Chosen: ")
	b.reads("#download-status", "There is no evidence from").sees(warnsOnLeaving)
	b.do(chromedp.Click("#have-file")).sees("!" + warnsOnLeaving)
	b.do(chromedp.Click("#checklist input")).sees(warnsOnLeaving)

	newTab, closeTab := chromedp.NewContext(b.tab)
	browser{Lab: l, tab: newTab}.do(chromedp.Navigate(url+"setup.html")).reads(".command", `.\scripts\lab.cmd version`)
	closeTab()
	b.quit()

	browse(l, profile).do(chromedp.Navigate(url+"dead-letters.html")).reads(".command", "./scripts/lab s05").
		sees(`$("textarea").value === "" && !$("input:checked") && !$(".hint:not([hidden])")`).
		sees(`localStorage.length + sessionStorage.length === 0 && document.cookie === ""`)
}

func TestTheLanguageSwitchInABrowser(t *testing.T) {
	t.Parallel()
	l, profile := e2e.InNewHome(t, ""), profileDir(t)
	url := l.Guide()
	b := browse(l, profile).do(chromedp.Navigate(url+"dead-letters.html")).reads("#adapt", "replay.go").
		sees(`!text("#adapt").includes("worker.py")`)
	b.do(chromedp.Click(".languages [value=node]")).reads("#adapt", "worker.js").sees(`$("#language").value === "node"`)
	b.reload().reads(".languages [aria-pressed=true]", "Node")
	b.do(chromedp.SendKeys("#language", "P"), chromedp.SendKeys("#platform", "W"), chromedp.Click("#next-hint"))
	b.reads("#adapt", `.\scripts\lab.cmd check dead-letters --lang python`).reads("#adapt", "worker.py").
		reads("#hints", "ValueError")
	b.sees(`!/\.go|--lang go|artemis/.test(text("#adapt")) && !text("#hints").includes("Spring")`)

	// A station without Python shows its default, and does not undo the choice.
	b.do(chromedp.Navigate(url+"ack-modes.html")).reads("#adapt", "batch.go").sees(`$("#language").value === "go"`)
	b.reads("#adapt", "not offered in Python, so it is shown in Go")
	b.do(chromedp.Navigate(url+"xa.html")).reads("#adapt", "not offered in Python, so it is shown in Java")
	b.do(chromedp.Navigate(url + "once-only.html")).sees(`!text("main").includes("not offered")`)
	b.do(chromedp.Navigate(url + "setup.html")).sees(`!$("#language")`)
	newTab, closeTab := chromedp.NewContext(b.tab)
	browser{Lab: l, tab: newTab}.do(chromedp.Navigate(url+"once-only.html")).reads("#adapt", "once-only --lang python")
	closeTab()
	b.quit()
	browse(l, profile).do(chromedp.Navigate(url+"once-only.html")).reads("#adapt", "once-only --lang go")
}

func TestTheLiveViewFollowsTheTerminals(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin")
	b := browse(l, profileDir(t)).do(chromedp.Navigate(l.Guide()+"live.html")).reads("#trouble", "The broker is down")
	l.OK("broker start --detach")
	l.OK("s06 produce --count 3 --namespace pilot-retry")
	b.sees(`$$(".row.pending").length === 3 && $("#trouble").hidden`)
	l.OK("s06 consume --count 5 --namespace pilot-retry")
	b.reads(".row.dead", "attempt 3").sees(`$(".flow").ariaLabel.includes("2 done, 0 waiting to retry, 1 in the DLQ")`)
	l.OK("s06 replay --namespace pilot-retry")
	l.Exec("s06 consume --crash=after-work --namespace pilot-retry").Is(exit.Crash)
	l.OK("s06 consume --namespace pilot-retry")
	b.reads(".row.doubled", "×2 DOUBLED").reads(".row.doubled", "message 2").reads(".row.doubled", "✗ crash")

	const markup = `<img src=x onerror="window.ran=1"><b>bold</b>`
	l.Exec("s05 produce --namespace markup --id", markup).Is(exit.OK)
	b.reads(".row .id", markup).sees(`!$("#picture img") && window.ran === undefined`)
	b.do(chromedp.SendKeys("#find", "no such order")).sees(`$$(".row").length === 0`)
}

func TestAnswersRenderAsTheyWereTyped(t *testing.T) {
	t.Parallel()
	l, site := e2e.InNewHome(t, ""), t.TempDir()
	l.Exec("guide --export", site).Is(exit.OK)
	const answer = "JMSMessageID=<same> *twice*\n```go\n# open"
	b := browse(l, profileDir(t)).do(chromedp.Navigate("file://" + site + "/dead-letters.html"))
	b.evaluate(fmt.Sprintf(`document.querySelector("textarea").value = %q`, answer))
	var rendered strings.Builder
	e2e.Must(t, goldmark.Convert([]byte(b.download("dead-letters")), &rendered))
	l.Finds(rendered.String(), html.EscapeString(answer), "<h2>Evidence</h2>", "holds no evidence",
		"lab evidence --namespace pilot-retry")
	b.reads("#download-status", "holds no evidence")
}

func TestTypingDuringASlowDownloadIsInTheFile(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	b := browse(l, profileDir(t)).do(chromedp.Navigate(l.Guide() + "dead-letters.html"))
	b.evaluate(`const real = fetch; window.fetch = (url) => !url.startsWith("evidence") ? real(url) :
		new Promise((resolve) => { window.answer = () => resolve(real(url)) })`)
	l.Finds(b.download("dead-letters", func() {
		b.reads("#download-status", "Reading").do(chromedp.SendKeys("#reflect textarea", "An afterthought.")).
			evaluate("answer()")
	}), "An afterthought.")
}

func TestTheLiveViewKeepsStillAndAdmitsItsAge(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("s05 produce --count 30 --id a --namespace busy")
	l.OK("s05 produce --namespace later")
	guide := l.Start("guide --port 0 --no-open").Await("GUIDE_READY")
	b := browse(l, profileDir(t)).
		do(chromedp.Navigate(event.As[event.GuideReady](guide.SoFar().Events[0]).URL+"live.html")).reads(".score", "later")
	b.do(chromedp.SendKeys("#namespace", "b")).reads(".score", "busy").reload().reads(".score", "busy")

	b.evaluate(`window.mark = document.querySelectorAll(".row .id")[19]; mark.scrollIntoView(); scrollBy(0, -60);
		getSelection().selectAllChildren(mark); window.was = mark.getBoundingClientRect().top`)
	l.OK("s05 consume --count 25 --namespace busy")
	l.Exec("s05 consume --ack auto --crash=before-work --namespace busy").Is(exit.Crash)
	b.sees(`$(".row.lost") && $$(".row.done").length === 25`)
	b.sees(`String(getSelection()) === "a-20" && Math.abs(mark.getBoundingClientRect().top - was) < 40`)

	guide.Kill()
	b.sees(allDimmed)
}
