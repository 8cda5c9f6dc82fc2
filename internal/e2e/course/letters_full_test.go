//go:build full

package course_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/go-stomp/stomp/v3/frame"

	"acklab/internal/e2e"
	"acklab/internal/messaging"
	"acklab/internal/shop/order"
)

func (b browser) groupBy(path string) browser {
	return b.evaluate(fmt.Sprintf(`document.getElementById("group-by").value = %q`, path)).
		press("#grouping button")
}

// readBody opens the letter whose label starts so, and presses its button.
func (b browser) readBody(label string) browser {
	return b.evaluate(
		fmt.Sprintf(`const letter = [...document.querySelectorAll(".letter")].find((l) => l.textContent.startsWith(%q));
		letter.querySelector("summary").click(); letter.querySelector("button").click()`, label))
}

func TestTheDeadLetterPanelInABrowser(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		d := drill(l, worksheetSeed)
		b := browse(l, profileDir(l.T)).
			do(chromedp.Navigate(l.Guide()+"live.html?namespace=default"), chromedp.Click("#dead-letters > summary"))
		b.reads("#letters", "1 to 25 of 300").groupBy("headers.batch").sees(`$$(".group").length === 5`)
		b.press(".group:last-of-type").reads("#letters", "1 to 25 of 45")
		b.sees(`!text("#letters").includes("load-test")`)
		b.readBody("b13-").reads(".letter pre", `"customer":"load-test"`).reads(".letter dl", "shop-2.4")

		// The groups follow the queue, and the open letter stays as it is.
		l.OK("queue send " + d.dlq + " --body x --header batch=new")
		b.sees(`$$(".group").length === 6`).reads(".letter pre", "load-test")
		for _, width := range []int64{320, 1366} {
			b.do(chromedp.EmulateViewport(width, 768)).
				sees(fmt.Sprintf("innerWidth === %d && document.documentElement.scrollWidth <= innerWidth", width))
			if *screenshots != "" {
				b.photograph(fmt.Sprint("letters-", l.Engine, "-", width))
			}
		}
		b.groupBy("body.customer").reads(".group", "load-test").sees(`$$(".group").length === 12`)
		b.press(".group").reads("#letters", "1 to 25 of 45")
		d.queue("browse", "--limit 1").Is(0, "BROWSE", "SUMMARY visible=301 delivering=0")

		// Every letter and every group is within reach, and a reload keeps the reader's page.
		b.press(`[aria-label="Next letters"]`).reads("#letters", "26 to 45 of 45")
		b.press(`[aria-label="Next groups"]`).reads(".groups", "13 to ")
		b.reload().reads("#letters", "26 to 45 of 45").reads(".groups", "13 to ")
	})
}

func TestAPanelGroupedByABodyFollowsTheQueueAndBrowsesOnlyForANewBody(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		dlq := l.Lane(order.Retry).Queue(order.DLQ)
		letter := func(id, region string) messaging.Content {
			body := fmt.Appendf(nil, `{"region":%q}`, region)
			return messaging.Content{Headers: map[string]string{order.BusinessID: id}, Body: body}
		}
		l.Plant(order.DLQ, letter("a", "north"), letter("b", "north"), letter("c", "south"))
		var mu sync.Mutex
		var copies []string // that the guide was sent, with their bodies
		guide := l.Through(func(f *frame.Frame) e2e.Verdict {
			mu.Lock()
			defer mu.Unlock()
			if f.Command == frame.MESSAGE && strings.Contains(f.Header.Get(frame.Destination), dlq) {
				copies = append(copies, f.Header.Get(order.BusinessID))
			}
			return e2e.Pass
		}).Guide()
		b := browse(l, profileDir(l.T)).do(chromedp.Navigate(guide + "live.html?namespace=default"))
		b.press("#dead-letters > summary")
		groupsAre := func(want string) {
			b.sees(fmt.Sprintf(`$$(".group").map((group) => group.textContent).join() === %q`, want))
		}
		b.groupBy("body.region")
		groupsAre("north2,south1")
		l.Plant(order.DLQ, letter("d", "east"))
		groupsAre("north2,east1,south1")
		l.OK("queue discard " + dlq + " --match headers.businessId=a")
		groupsAre("east1,north1,south1")
		b.readBody("c").reads(".letter pre", "south").groupBy("body.absent")
		groupsAre("null3")
		mu.Lock()
		defer mu.Unlock()
		if l.Engine == "artemis" && strings.Join(copies, "") != "abc"+"abcd" {
			l.Errorf("the guide was sent %v", copies)
		}
	})
}

func TestHostileDeadLettersStayText(t *testing.T) {
	e2e.EachEngine(t, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		const markup = `"></bdi></pre><img src=x onerror=alert(1)><script>alert(1)</script>`
		letter := func(id, note, body string) messaging.Content {
			return messaging.Content{Headers: map[string]string{order.BusinessID: id, "note": note}, Body: []byte(body)}
		}
		l.Plant(order.DLQ, letter("markup"+markup, markup, markup), letter("binary", "\u202egnp.exe", "\xff\x00\x01PNG"),
			letter("long", strings.Repeat("w", 5000), strings.Repeat("w", 50_000)))
		b := browse(l, profileDir(l.T)).do(chromedp.EmulateViewport(320, 768),
			chromedp.Navigate(l.Guide()+"live.html?namespace=default"), chromedp.Click("#dead-letters > summary"))
		b.groupBy("headers.note").sees(`$$(".group").length === 3`).reads(".groups", markup).
			reads(".groups", `\u202egnp.exe`).
			reads(".groups", "(5000 bytes in all)")
		b.readBody("markup").reads(".letter pre", markup)
		b.readBody("binary").reads("#letters", "ff 00 01 50 4e 47")
		b.readBody("long").reads("#letters", "(50000 bytes in all)")
		b.sees(`!$("#letters img, ` +
			`#letters script") && text("#letters").length < 12000 && document.documentElement.scrollWidth <= 320`)
	})
}
