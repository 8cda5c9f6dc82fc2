//go:build full

package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"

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
	l := onShared(t, "builtin")
	l.ok("s05 produce --count 40 --id a")
	l.ok("s05 consume --count 19")
	b := l.browse(profileDir(t)).do(chromedp.Navigate(l.guide() + "live.html")).sees(`$$(".row").length === 40`)

	b.read("a-20").evaluate(`getSelection().selectAllChildren(mark)`)
	l.run("s05 consume --ack auto --crash=before-work").is(exit.Crash)
	b.reads(".row.lost", "a-20").sees(`String(getSelection()) === "a-20" && ` + hasNotMoved)

	b.evaluate(`getSelection().removeAllRanges()`).read("a-30").sees(`$(".row").matches(".lost")`)
	l.ok("s05 produce --count 50 --id b")
	b.reads(".timeline", "b-50").sees(hasNotMoved)
	l.ok("s05 consume --count 10")
	b.sees(`mark.closest(".row").matches(".done") && ` + hasNotMoved)

	b.evaluate(`scrollTo(0, 0)`).sees(`$$(".row").length === 40 && !mark.isConnected && scrollY === 0`)
}

func TestAClearedNamespaceLeavesThePicker(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.ok("s05 produce --namespace one")
	l.ok("s05 produce --namespace two")
	b := l.browse(profileDir(t)).do(chromedp.Navigate(l.guide()+"live.html?namespace=one")).reads("#namespace", "two")
	l.ok("clear --force --namespace two")
	b.sees(`!text("#namespace").includes("two")`)
	l.ok("clear --force --namespace one")
	b.sees(`$("#namespace").selectedOptions[0].text === "one (not in use)"`)
	b.do(chromedp.SendKeys("#namespace", "t")).sees(`$("#namespace").options.length === 1`)
}

func TestTheOutboxsRowsFitAPhone(t *testing.T) {
	t.Parallel()
	l := onShared(t, "builtin")
	l.ok("outbox place --way outbox --id early")
	l.ok("outbox relay")
	l.ok("s09 consume")
	b := l.browse(profileDir(t)).do(chromedp.Navigate(l.guide()+"live.html")).reads(".row", "with its outbox row")
	b.portray("outbox")
}
