//go:build full

package course_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"acklab/internal/e2e"
)

var suspension = flag.Duration("suspension", 0, "how long the guide's test leaves a broker or the guide suspended")

// signalFamily reaches the process's children too, such as Artemis's JVM.
func signalFamily(pid int, signal syscall.Signal) {
	_ = syscall.Kill(pid, signal)
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if number, err := strconv.Atoi(child); err == nil {
				signalFamily(number, signal)
			}
		}
	}
}

// suspend stops a process until the page has dimmed, and logs how long the page took to show each change.
func (b browser) suspend(name string, process e2e.Running) {
	b.Helper()
	pid := process.OS().Pid
	defer signalFamily(pid, syscall.SIGCONT)
	signalFamily(pid, syscall.SIGSTOP)
	stopped := time.Now()
	b.sees(allDimmed)
	dimmedAfter := time.Since(stopped)
	time.Sleep(*suspension)
	b.sees(allDimmed)
	if *screenshots != "" {
		b.photograph(fmt.Sprint("suspended-", name, "-", b.Engine))
	}
	signalFamily(pid, syscall.SIGCONT)
	resumed := time.Now()
	b.sees(allFresh)
	b.Logf("%s: dimmed after %.1f s, fresh after %.1f s", name, dimmedAfter.Seconds(), time.Since(resumed).Seconds())
}

func TestASuspendedBrokerOrGuideDimsEverythingUntilItIsBack(t *testing.T) {
	e2e.EachEngineIn(t, e2e.InNewHome, func(l e2e.Lab) {
		l.LeaveArtemisToRelease()
		broker := l.Start("broker start --port 0").Await("BROKER_READY")
		d := drill(l, worksheetSeed)
		guide, url := guideOn(l, "0")
		b := browse(l, profileDir(l.T)).do(chromedp.Navigate(url + "live.html")).press("#dead-letters > summary")
		b.groupBy("body.customer").reads(".group", "load-test").press(".group").reads("#letters", "of 45")
		b.readBody("b13-").reads(".letter pre", "load-test").sees(allFresh)
		b.evaluate(`window.mark = document.querySelector(".letter pre"); mark.scrollIntoView(); scrollBy(0, -60);
			getSelection().selectAllChildren(mark); window.was = mark.getBoundingClientRect().top`)

		for i, name := range []string{"broker", "guide"} {
			b.suspend(name, []e2e.Running{broker, guide}[i])
			l.OK("queue send " + d.dlq + ` --body {"customer":"load-test"}`)
			b.reads("#letters", fmt.Sprint("of ", 46+i)).reads("#letters h2", fmt.Sprint(301+i, " on "))
			b.sees(allFresh + ` && String(getSelection()).includes("load-test") && ` + hasNotMoved)
		}
		if l.Engine == "builtin" {
			b.do(chromedp.Navigate(url+"setup.html")).reads(".how-far", "done").suspend("station", guide)
		}
	})
}
