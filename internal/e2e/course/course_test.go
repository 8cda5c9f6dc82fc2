package course_test

import (
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"acklab/internal/e2e"
	"acklab/internal/platform/exit"
)

func TestTheCourseFitsEightyColumns(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "")
	commands := []string{
		"stations", "hint d", "hint dead-letters 2", "hint once-only 2", "station once-only --lang spring",
	}
	for _, name := range e2e.BuiltinCourse(t).Names() {
		commands = append(commands, "station "+name)
	}
	for _, command := range commands {
		for _, line := range l.OK(command).Lines {
			// A command stays on one line however long it is, so that it can be copied.
			if utf8.RuneCountInString(line) > 80 && !strings.HasPrefix(line, "./scripts/lab ") {
				t.Errorf("%s prints %q", command, line)
			}
		}
	}
}

func TestAStationKeepsItsSpoilersBack(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "")
	page := strings.Join(l.OK("station d").Lines, "\n")
	for phrase, shown := range map[string]bool{
		"\n./scripts/lab s06 consume --count 5 --namespace pilot-retry\n": true, "./scripts/lab hint dead-letters 1": true,
		"[x]": false, "alias:": false, "exercise: dead-letters": false, "transaction boundary": false,
		"reason=invalid-order": false,
	} {
		if strings.Contains(page, phrase) != shown {
			t.Errorf("%q: want shown=%v", phrase, shown)
		}
	}
	if !strings.Contains(strings.Join(l.OK("station d --expected").Lines, "\n"), "reason=invalid-order") {
		t.Error("--expected shows no events")
	}
	l.Exec("hint d 3").Refuses(exit.Usage, "1 to 2")
	l.Exec("station nowhere").Refuses(exit.Usage, "dead-letters")
}

func TestAStationInOneLanguageOrAll(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "")
	page := func(command string) string { return strings.Join(l.OK(command).Lines, "\n") }
	l.Finds(page("station d"), "worker.go", "worker.py", "OrderListener.java", "JMS needs Artemis",
		"check dead-letters --lang go\n")
	python := strings.Join(strings.Fields(page("station d --lang python")+page("hint d 1 --lang python")), " ")
	l.Finds(python, "worker.py", "check dead-letters --lang python", "hint dead-letters 1 --lang python", "ValueError")
	for _, others := range []string{"worker.go", "replay.go", "JMS needs Artemis", "--lang go", "`commit()`"} {
		if strings.Contains(python, others) {
			t.Errorf("a reader of Python sees %q", others)
		}
	}
	l.Exec("station ack-modes --lang python").Refuses(exit.Usage, "go, java")
	l.Exec("station setup --lang python").Refuses(exit.Usage, "Leave out --lang")
}

func TestAStationSaysWhatThisMachineLacks(t *testing.T) {
	t.Parallel()
	l := e2e.InNewHome(t, "").With("PATH="+t.TempDir(), "JAVA_HOME=")
	l.OK("station xa").Says("it needs Java and Maven", "--engine artemis")
	if other := l.OK("station once-only"); other.Stderr != "" {
		t.Error(other)
	}
}

func TestTheQuizAnswersEveryChoice(t *testing.T) {
	t.Parallel()
	quiz := exec.Command(e2e.Binary, "quiz", "dead-letters")
	quiz.Stdin = strings.NewReader("a\n?\nB\na\nb\nc\n")
	out, err := quiz.Output()
	e2e.Must(t, err)
	if !strings.Contains(string(out), "Not quite. Delivery only lends") || !strings.Contains(string(out), "3 of 4 right") {
		t.Fatalf("%s", out)
	}
}
