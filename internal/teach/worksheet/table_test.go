package worksheet

import (
	"strings"
	"testing"
)

func TestATableWrapsIntoItsColumns(t *testing.T) {
	const markdown = "| here | meaning |\n| --- | --- |\n| `lab s05 consume` | one two three four five six seven eight nine ten eleven twelve thirteen |\n| é\n"
	want := "here                       meaning\n" +
		"-------------------------  " + strings.Repeat("-", 52) + "\n" +
		"./scripts/lab s05 consume  one two three four five six seven eight nine ten\n" +
		"                           eleven twelve thirteen\n" +
		"\n" +
		"é\n\n"
	if got := (Terminal{Program: UnixProgram}).Render(Part{Text: markdown}); got != want {
		t.Fatalf("got\n%swant\n%s", got, want)
	}
}

func TestEveryStationMapsItselfToJMSAndSpring(t *testing.T) {
	sheets, err := Course()
	if err != nil {
		t.Fatal(err)
	}
	var course string
	for _, sheet := range sheets {
		if len(sheet.Section(Predict)) == 0 {
			continue
		}
		explained := Terminal{}.Render(sheet.Section("Explain")...)
		if course += explained; !strings.Contains(explained, "  in JMS  ") || !strings.Contains(explained, "  in Spring\n") {
			t.Errorf("%s has no table from the lab to JMS and Spring", sheet.Name)
		}
	}
	for _, term := range []string{"CLIENT_ACKNOWLEDGE", "recover()", "JMSXDeliveryCount"} {
		if !strings.Contains(course, term) {
			t.Errorf("no station names %s", term)
		}
	}
}
