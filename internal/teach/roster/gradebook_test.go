package roster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// filledIn gives al 87 of 100, and returns the gradebook as it is then, or the error.
func filledIn(t *testing.T, content, into string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "class.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	list, err := Read(path, "", []string{"al"})
	if err != nil {
		return err.Error()
	}
	book, err := list.Gradebook(into)
	if err != nil {
		return err.Error()
	}
	book.Enter(list.People[0], 87)
	filled, err := book.Bytes()
	if err != nil {
		return err.Error()
	}
	return string(filled)
}

func TestAGradebookComesBackWithOnlyItsMarksChanged(t *testing.T) {
	// § stands for the cell, which is first as in before, and then as in after.
	for name, c := range map[string]struct{ file, into, before, after string }{
		"Canvas": {"Student,ID,SIS Login ID,Lab 1 (9),Lab 10 (11),Current Score\n,,,Manual Posting,,\n" +
			"    Points Possible,,,10.00,5.00,(read only)\n\"Lee, Åsa\",1,al,§,04.50, 45\n\"Li, Bo\",2,bo,EX,,\n",
			"lab 1", "", "8.7"},
		"Moodle": {"\"First name\";\"Last name\";\"ID number\";\"Quiz: One (Real)\";\"Assignment: Lab (Real)\"\n" +
			"Åsa;Lee;al;7,50;§\nBo;Li;bo;-;-", "Lab", "-", "87"},
		"Moodle's worksheet": {"Identifier,Full name,Username,Grade,Maximum Grade,Feedback comments\n" +
			"Participant 7,Åsa Lee,al,§,\"20,00\",\"Said \"\"a,b\"\"\nand more\"\nParticipant 8,Bo Li,bo,,\"20,00\",\n",
			"Grade", "", `"17,4"`},
		"Blackboard": {"\"Last Name\"\t\"First Name\"\t\"Username\"\t\"Lab [Total Pts: 50 Score] |471\"\n" +
			"\"Lee\"\t\"Åsa\"\t\"al\"\t§\n\"Li\"\t\"Bo\"\t\"bo\"\t\"Needs Grading\"\n", "Lab", `"12"`, `"43.5"`},
		"Brightspace": {"OrgDefinedId,Username,Lab Points Grade <Numeric MaxPoints:15 Weight:20>,End-of-Line Indicator\n" +
			"#007,#al,§,#\n#008,#bo,,#\n", "Lab", "", "13.05"},
		"columns moved": {"Lab (9),Note,Student,SIS Login ID\n10,ask,Points Possible,\n§,,Åsa,al\n", "Lab", "", "8.7"},
		"two sections":  {"sep=,\nName,Note,Username,Lab\n\nÅsa,\"x\n,y\",al,§\nBo,,bo,\nÅsa,,al,§\n", "Lab", "1", "87"},
	} {
		for _, saved := range []encoding.Encoding{
			unicode.UTF8, unicode.UTF8BOM,
			unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		} {
			for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
				with := func(cell string) string {
					content, _ := saved.NewEncoder().String(strings.NewReplacer("§", cell, "\n", lineEnd).Replace(c.file))
					return content
				}
				if got := filledIn(t, with(c.before), c.into); got != with(c.after) {
					t.Errorf("%s, %v, %q:\n%q", name, saved, lineEnd, got)
				}
			}
		}
	}
}

func TestAColumnThatCannotTakeMarksIsRefused(t *testing.T) {
	const file = "Student,SIS Login ID,Lab (1),Lab (2),Total,Essay (Letter),Big,Free (3)\n" +
		"Points Possible,,5,5,(read only),,\"1,000\",0\nAl,al,,,,,,\n"
	for into, want := range map[string]string{
		"Lab": "only one has in full", "Lab 3": "has no column", "Student": "says who a student is",
		"Total": `"(read only)"`, "Essay": "holds no points", "Big": `"1,000"`, "Free": `"0"`,
	} {
		if got := filledIn(t, file, into); !strings.Contains(got, want) {
			t.Errorf("%s: %s", into, got)
		}
	}
	const german = "Student,SIS Login ID,Lab (9)\nMögliche Punkte,,10\nAl,al,\n"
	if got := filledIn(t, german, "Lab"); !strings.Contains(got, "class.csv:2: This row has no ID") {
		t.Error(got)
	}
	if got := filledIn(t, "al\nbo\n", "Lab"); !strings.Contains(got, "has no header") {
		t.Error(got)
	}
}
