package worksheet

import (
	"strings"
	"testing"
)

func TestATableWrapsIntoItsColumns(t *testing.T) {
	const markdown = "| here | meaning |\n| --- | --- |\n" +
		"| `lab s05 consume` | one two three four five six seven eight nine ten eleven twelve thirteen |\n| é\n"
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
