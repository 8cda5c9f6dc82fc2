//go:build full

package course_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

// read scrolls a row to near the top of the window, and notes where it is.
func (b browser) read(businessID string) browser {
	return b.evaluate(`window.mark = [...document.querySelectorAll(".row .id")]
			.find((id) => id.textContent === "` + businessID + `");
		mark.scrollIntoView(); scrollBy(0, -60); window.was = mark.getBoundingClientRect().top`)
}

const hasNotMoved = `mark.isConnected && Math.abs(mark.getBoundingClientRect().top - was) < 5`

func TestTheRowBeingReadStaysWhateverBecomesOfIt(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("s05 produce --count 40 --id a")
	l.OK("s05 consume --count 19")
	b := browse(l, profileDir(t)).do(chromedp.Navigate(l.Guide() + "live.html")).sees(`$$(".row").length === 40`)

	b.read("a-20").evaluate(`getSelection().selectAllChildren(mark)`)
	l.Exec("s05 consume --ack auto --crash=before-work").Is(exit.Crash)
	b.reads(".row.lost", "a-20").sees(`String(getSelection()) === "a-20" && ` + hasNotMoved)

	b.evaluate(`getSelection().removeAllRanges()`).read("a-30").sees(`$(".row").matches(".lost")`)
	l.OK("s05 produce --count 50 --id b")
	b.reads(".timeline", "b-50").sees(hasNotMoved)
	l.OK("s05 consume --count 10")
	b.sees(`mark.closest(".row").matches(".done") && ` + hasNotMoved)

	b.evaluate(`scrollTo(0, 0)`).sees(`$$(".row").length === 40 && !mark.isConnected && scrollY === 0`)
}

func TestAClearedNamespaceLeavesThePicker(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("s05 produce --namespace one")
	l.OK("s05 produce --namespace two")
	b := browse(l, profileDir(t)).do(chromedp.Navigate(l.Guide()+"live.html?namespace=one")).reads("#namespace", "two")
	l.OK("clear --force --namespace two")
	b.sees(`!text("#namespace").includes("two")`)
	l.OK("clear --force --namespace one")
	b.sees(`$("#namespace").selectedOptions[0].text === "one (not in use)"`)
	b.do(chromedp.SendKeys("#namespace", "t")).sees(`$("#namespace").options.length === 1`)
}

func TestTheOutboxsRowsFitAPhone(t *testing.T) {
	t.Parallel()
	l := e2e.OnShared(t, "builtin")
	l.OK("outbox place --way outbox --id early")
	l.OK("outbox relay")
	l.OK("s09 consume")
	b := browse(l, profileDir(t)).do(chromedp.Navigate(l.Guide()+"live.html")).reads(".row", "with its outbox row")
	b.portray("outbox")
}
