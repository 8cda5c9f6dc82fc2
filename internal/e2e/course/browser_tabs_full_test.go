//go:build full

package course_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"acklab/internal/e2e"
)

func (b browser) newTab(url string) browser {
	tab, closeTab := chromedp.NewContext(b.tab)
	b.Cleanup(closeTab)
	return browser{Lab: b.Lab, tab: tab}.do(chromedp.Navigate(url))
}

func TestARecordTakesInWhatEveryTabHolds(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "").With("LAB_COURSE=" + parcelsCourse(t, "Parcels", "parcels"))
	url := l.Guide() + "parcels.html"
	first := browse(l, profileDir(t)).do(chromedp.Navigate(url))
	first.do(chromedp.SendKeys("#reflect textarea", "In the first.")).lock(1, 1)
	first.evaluate(`Object.defineProperty(document, "hidden", {value: true})`)
	second := first.newTab(url).do(chromedp.SendKeys("#reflect textarea", "In the second.")).lock(1, 2)
	second.startRecord("One")
	const holdsBoth = `["In the first.", "In the second."]
		.every((typed) => $("#reflect textarea").value.includes(typed))`
	second.sees(holdsBoth)
	first.evaluate(`notebook.sync()`).sees(holdsBoth).reads(".record", "All saved")
	l.Finds(l.OK("record show").String(), "In the first.", "In the second.")

	// What one tab then takes out stays out.
	second.evaluate(`const field = document.querySelector("#reflect textarea"); field.value = "Neither.";
		field.dispatchEvent(new Event("input", {bubbles: true}))`).reads(".record", "All saved")
	second.sees(`$("#reflect textarea").value === "Neither."`)
}

// noteWarnings writes down in the tab whether the page would have asked the student to stay, and lets them go.
const noteWarnings = `Event.prototype.preventDefault = function () {
	if (this.type === "beforeunload") sessionStorage.warned = location.pathname }; window.old = true`

func TestTheWarningComesOnlyWhereAnswersWouldBeLost(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "")
	url := l.Guide()
	b := browse(l, profileDir(t)).do(chromedp.Navigate(url + "dead-letters.html"))
	b.do(chromedp.SendKeys("#reflect textarea", "Mine."))
	for _, harmless := range []string{
		`location.reload()`,
		`document.dispatchEvent(new KeyboardEvent("keydown", {key: "F5"})); location.href = "?again"`,
		`document.querySelector(".next a").click()`,
		`document.querySelector(".brand").click()`,
	} {
		b.evaluate(noteWarnings).evaluate(harmless)
		l.Eventually("the next page", func() bool {
			const isNew = `!window.old && document.readyState === "complete"`
			loaded, _ := chromedp.Run(b.tab, chromedp.Evaluate[bool](isNew))
			return loaded
		})
		b.sees(`!sessionStorage.warned && ` + warnsOnLeaving)
	}
	b.reads("main", "Only this tab holds your answers to dead-letters")
	b.evaluate(noteWarnings).do(chromedp.Navigate(url + "live.html")).sees(`sessionStorage.warned && ` + warnsOnLeaving)

	// The live view's own tab gets a copy of this one's storage, and holds nothing that would be lost.
	b.evaluate(noteWarnings + `; window.name = "acklab-live"`).reload().sees("!" + warnsOnLeaving)
}
