package worksheet

import (
	"strings"
	"testing"
)

const inThreeLanguages = "---\nlanguages: [Go, C++, Node]\n---\n# One\n\n- **Goal:** Learn.\n" +
	"- **Duration:** 5 minutes\n" + `
## Adapt

- **Go:** open a.go.
- **C++, Node:** open b,
  and read it.

  Twice.

Then:

- **Go, team:** for all.

### Step (Go)

Only Go.

#### Deeper

Still Go.

### Step (optional)

~~~console norun
$ lab check one --lang go
$ lab check one --lang gopher
~~~

~~~console
$ lab check replayed --lang go
~~~
`

func TestASheetInOneLanguage(t *testing.T) {
	sheet, err := ParseSheet("one", []byte(inThreeLanguages))
	if err != nil {
		t.Fatal(err)
	}
	const rest = " lab check one --lang gopher lab check replayed --lang go"
	for _, c := range []struct {
		language Language
		want     string
	}{
		{"C++", "C++: open b, and read it. Twice. Then: - Go, team: for all. Step (optional) lab check one --lang c++"},
		{
			"Go",
			"Go: open a.go. Then: - Go, team: for all. Step (Go) Only Go. Deeper Still Go. " +
				"Step (optional) lab check one --lang go",
		},
		{
			"",
			"- Go: open a.go. - C++, Node: open b, and read it. Twice. Then: - Go, team: for all. Step (Go) Only Go. " +
				"Deeper Still Go. Step (optional) lab check one --lang go",
		},
	} {
		if got := oneLine(
			Terminal{Program: "lab"}.Render(sheet.In(c.language, sheet.Section("Adapt"))...)); got != c.want+rest {
			t.Errorf("%q:\n got %s\nwant %s", c.language, got, c.want+rest)
		}
	}
}

func TestABadListOfLanguagesIsRefused(t *testing.T) {
	for list, want := range map[string]string{
		"[Go, go]": "2: go is listed twice", "Go, Node": "cannot be a language", "[[Go]]": "cannot be a language",
	} {
		_, err := ParseSheet("one", []byte(strings.Replace(inThreeLanguages, "[Go, C++, Node]", list, 1)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", list, err, want)
		}
	}
}
