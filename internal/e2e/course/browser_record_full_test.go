//go:build full

package course_test

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
	"acklab/internal/teach/handin"
	"acklab/internal/teach/record"
)

func stepState(number int) string { return fmt.Sprintf(`.step[data-step="%d"] .step-state`, number) }

func nthPrediction(number int) string { return fmt.Sprintf(".prediction:nth-of-type(%d) ", number) }

func (b browser) lock(prediction, option int) browser {
	b.Helper()
	within := nthPrediction(prediction)
	return b.do(chromedp.Click(fmt.Sprintf("%s.choice:nth-of-type(%d)", within, option)), chromedp.Click(within+".lock")).
		reads(within, "Locked on")
}

func (b browser) startRecord(name string) browser {
	b.Helper()
	b.do(chromedp.Click(".record summary"), chromedp.SendKeys("[name=student]", name),
		chromedp.Click(".start-record button"))
	return b.reads(".record", "Recording as "+name+". ✓ All saved.")
}

// contentsOf leaves out the cover, which has the time.
func contentsOf(t *testing.T, handIn string) map[string]string {
	archive, err := zip.NewReader(strings.NewReader(handIn), int64(len(handIn)))
	e2e.Must(t, err)
	files := map[string]string{}
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		e2e.Must(t, err)
		files[file.Name] = string(content)
	}
	files[handin.CoverFile] = ""
	return files
}

func TestAStudentWorksAStationInTheGuide(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		l.OK("broker start --detach")
		url := l.Guide()
		b := browse(l, profileDir(l.T)).do(chromedp.Navigate(url + "ack-modes.html"))
		b.do(chromedp.SendKeys("#reflect textarea", "On another page.")).evaluate(`Event.prototype.preventDefault = () => {}`)
		b.do(chromedp.Navigate(url+"dead-letters.html")).reads(stepState(1), "○ to do").
			reads("#break", "This step settles prediction 1")
		b.do(chromedp.Click(".lock")).reads(".result", "Give an answer first").portray("before")
		b.lock(1, 2).reads(".result", "Step 6 will settle it").sees(`!$(".beside") && $(".prediction input").disabled`)

		l.OK("s05 produce --count 1 --id ack-demo --namespace pilot-ack")
		b.reads(stepState(1), "✓ done")
		l.OK("s05 consume --count 1 --namespace pilot-ack")
		b.reads(stepState(2), "≠ differs").reads(stepState(2), "ROLLBACK")
		sheet, err := e2e.BuiltinCourse(l.T).Find("dead-letters")
		e2e.Must(l.T, err)
		for _, step := range sheet.Steps()[3:6] {
			for _, command := range step.Commands {
				l.Exec(command.Text).Is(exit.Code(command.Code))
			}
		}
		b.reads(`.settled[data-step="6"]`, "≠ Your run of step 6 did otherwise").reads(".beside", "A copy").
			reads(".beside", "both IDs unchanged")
		b.reads(".beside pre", "JMSRedelivered=true").sees(`!$(".late")`)
		b.do(chromedp.Click(".question .choice:nth-of-type(1)"), chromedp.Click(".check"),
			chromedp.Click(".question .choice:nth-of-type(2)"), chromedp.Click(".check"))
		b.do(chromedp.Click("#checklist input"), chromedp.Click(nthPrediction(2)+".choice")).reload().
			reads(".beside", "A copy")
		if record.Exists(l.Box.Home) {
			l.Fatal("nobody has asked for a record")
		}

		b.startRecord("Student One").sees("!" + warnsOnLeaving).portray("after")
		l.Finds(strings.Join(l.OK("record show").Lines, "\n"), "On another page.", "A copy, with a new",
			"kind=quiz", "ticked")
		l.OK("station dead-letters --reset")
		newTab, closeTab := chromedp.NewContext(b.tab)
		defer closeTab()
		other := browser{Lab: l, tab: newTab}.do(chromedp.Navigate(url+"dead-letters.html")).reads(stepState(6), "✓ done").
			reads(".beside", "A copy")
		other.sees(`!$(".late") && $("#checklist input").checked && $$(".prediction input")[3].checked && $$(".question ` +
			`input")[1].checked`)
		other.sees(`text(".first-answer").endsWith(text(".question .choice span"))`)
		other.do(chromedp.Navigate(url+"index.html")).reads(`[data-name="dead-letters"]`, "◐ 4 of ").
			reads(`[data-name="dead-letters"]`, "≠ a step differs").portray("index")

		fromPage, path := other.save(".hand-in", "student-one-handin.zip"), filepath.Join(l.TempDir(), "handin.zip")
		l.Exec("handin --out", path).Is(exit.OK)
		fromTerminal, err := os.ReadFile(path)
		e2e.Must(l.T, err)
		if !maps.Equal(contentsOf(l.T, fromPage), contentsOf(l.T, string(fromTerminal))) {
			l.Error("the two hand-ins differ")
		}
	})
}

func TestAnswersOutliveTheGuide(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "builtin").With("LAB_COURSE=" + parcelsCourse(t, "Parcels", "parcels"))
	l.OK("broker start --detach")
	l.OK("record start --name One")
	guide, url := guideOn(l, "0")
	b := browse(l, profileDir(t)).do(chromedp.Navigate(url+"parcels.html")).reads(".record", "Recording as One")
	l.OK("s05 produce --id box --namespace parcels")
	b.reads(stepState(1), "✓ done").reads(stepState(2), "○ to do").sees(`!$(".beside")`)
	b.lock(1, 2).reads(".result", "⚠ Late").reads(".result", "✓ Your run of step 1 did just that")

	guide.Kill()
	b.reads("#silence", "The guide has stopped")
	b.do(chromedp.SendKeys("#predict textarea", "The <b>box</b>."), chromedp.Click(nthPrediction(2)+".lock"),
		chromedp.SendKeys("#reflect textarea", "While it was down."))
	b.reads(".record", "not saved yet").sees(warnsOnLeaving)
	l.OK("s05 consume --namespace parcels")
	guideOn(l, strings.Trim(url[strings.LastIndex(url, ":"):], ":/"))
	b.reads(".record", "All saved").sees(`$("#silence").hidden && !` + warnsOnLeaving)
	b.reads(nthPrediction(2)+".beside", "The <b>box</b>.")
	b.reads(nthPrediction(2)+"pre", "COMMIT businessId=box").sees(fmt.Sprintf("!$(%q)", nthPrediction(2)+".late"))
	l.Finds(strings.Join(l.OK("predict parcels").Lines, "\n"), "You expected: The <b>box</b>.")
	l.Finds(recordFile(l), "While it was down.")

	// One that is too long stays in the tab, and holds up no other.
	b.evaluate(`const field = document.querySelector("#reflect textarea"); field.value = "w".repeat(70000); ` +
		`field.dispatchEvent(new Event("input", {bubbles: true}))`)
	b.reads("#trouble", "Shorten it").reload().sees(`$("#reflect textarea").value.length === 70000`)

	before := recordFile(l)
	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, "<p>Another port.")
	}))
	defer neighbour.Close()
	b.evaluate(`Event.prototype.preventDefault = () => {}`).do(chromedp.Navigate(neighbour.URL))
	b.evaluate(
		fmt.Sprintf(
			`Promise.allSettled(["cors", "no-cors"].map((mode) => fetch(%q, {method: "POST", mode, `+
				`headers: {"Content-Type": "application/json"},
		body: '{"station":"parcels","kind":"note","question":"Why?","text":"x"}'}))).then(() => { window.tried = true })`,
			url+"answer")).sees("window.tried")
	if recordFile(l) != before {
		t.Error("another port's page has written to the record")
	}
}

func TestSomebodyElsesCourseStaysTextAndFits(t *testing.T) {
	t.Parallel()
	names := []string{strings.Repeat("w", 64)}
	for n := range 40 {
		names = append(names, fmt.Sprint("a-station-with-a-long-name-", n))
	}
	title := "<i>Messaging</i> " + strings.Repeat("Nachrichten", 8)
	l, site := e2e.InNewHome(t, "").With("LAB_COURSE="+parcelsCourse(t, title, names...)), t.TempDir()
	l.Exec("guide --export", site).Is(exit.OK)
	b := browse(l, profileDir(t)).do(chromedp.EmulateViewport(320, 768))
	const fits = `document.documentElement.scrollWidth <= innerWidth && $(".bar").offsetHeight < 200`
	const harmless = `!window.ran && !$("main img, main script, .prediction b") ` +
		`&& $$("a[href]").every((a) => a.protocol === location.protocol) &&
		new Set($$("[id]").map((e) => e.id)).size === $$("[id]").length`
	for _, root := range []string{l.Guide(), "file://" + site + "/"} {
		b.do(chromedp.Navigate(root+"index.html")).reads("h1", title).sees(`$$(".course li").length === 41`).sees(fits).
			sees(harmless)
		b.do(chromedp.Navigate(root+names[0]+".html")).reads("main", "Picture: a plan").sees(fits).sees(harmless)
	}
	b.lock(1, 1).reload().reads(".result", "Locked on").
		sees(`$(".prediction input").checked && !$(".record, .beside") && !text(".step-state")`)
	l.Finds(b.download(names[0]), "Chosen: Nothing", "Locked on")
}
