package roster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// people returns what a roster was read as, or its error.
func people(t *testing.T, content, column string, given ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "class.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	list, err := Read(path, column, given)
	if err != nil {
		return err.Error()
	}
	var all []string
	for _, p := range list.Distinct() {
		all = append(all, fmt.Sprintf("%s=%s", p.ID, Fold(p.Name)))
	}
	return strings.Join(all, "; ")
}

const canvas = "Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (9)\n,,,,,Manual Posting\n" +
	"    Points Possible,,,,,10.00\n" +
	"\"Lee, Åsa\",1,900,al,A,\n\"Li, Bo\",2,901,bo,A,\n\"Student, Test\",3,,8f3a,A,\n"

func TestExportsOfLearningPlatforms(t *testing.T) {
	blackboard, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		"\"Last Name\"\t\"First Name\"\t\"Username\"\t\"Student ID\"\r\n\"Lee\"\t\"Åsa\"\t\"al\"\t\"\"\r\n" +
			"\"Li\"\t\"Bo\"\t\"bo\"\t\"9\"\r\n")
	for name, content := range map[string]string{
		"Canvas": canvas,
		"Moodle": "\ufeff\"First name\",\"Last name\",\"ID number\",Institution,\"Email address\"\n" +
			"Åsa,Lee,al,,a@x.example\nBo,Li,bo,,b@x.example\n",
		"Blackboard": blackboard,
		"Brightspace": "OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\n#1,#al,Lee,Åsa,#\n" +
			"#2,#bo,Li,Bo,#\n",
		"Excel":        "sep=;\r\nName;Login;;\r\nLee, Åsa;al;;\r\n;;;\r\nLi, Bo;bo\r\n",
		"with a title": "Name:,Tuesday\n\n#,name,login\n1,Åsa Lee, al \n#,name,login\n2,Bo Li,bo\n3,Bo Li,bo\n",
	} {
		if got := people(t, content, ""); got != "al=åsa lee; bo=bo li" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestWhichColumnIsRead(t *testing.T) {
	for _, c := range [][2]string{
		{people(t, canvas, "sis user id"), "900=åsa lee; 901=bo li"},
		{people(t, canvas, "", "901"), "900=åsa lee; 901=bo li"},
		{people(t, canvas, "Login"), `one of: "Student", "ID"`},
		{people(t, "Login,Username\na,b\n", ""), `--column one of: "Login", "Username"`},
		{people(t, "Vorname;Kennung\nAl;al\n", ""), `--column one of: "Vorname", "Kennung"`},
		{people(t, "Vorname;Kennung\nAl;al\n", "Kennung"), "al=al"},
		{people(t, "# name, login\nstudent\nbo\n", ""), "student=student; bo=bo"},
		{people(t, "name,login\nLee, Al,al\n", ""), "class.csv:2: This row has 3"},
		{people(t, "name,login\n\"Al,al\nBo,bo\n", ""), "class.csv:2: A quote"},
		{people(t, "name,login\n", ""), "names nobody"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestEveryRowMustHaveAPrefix(t *testing.T) {
	for content, want := range map[string]string{
		"name,login\nAl,al\nBo,\n": `class.txt:3: "" in the column "login"`, "name,room\nAl,1\n": "No column",
	} {
		if _, err := read(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestTheColumnOfIDsIsFoundByWhatItHolds(t *testing.T) {
	const classroom = "identifier,github_username,github_id,name\ns1,octo-al,11,\ns2,octo-bo,12,Bo Li\ns3,,,\n"
	for _, c := range [][2]string{
		{people(t, classroom, "", "s1"), "s1=s1; s2=bo li; s3=s3"},
		{people(t, classroom, "", "Octo-Al"), "octo-al=octo-al; octo-bo=bo li; =s3"},
		{people(t, "Kurs A;;\nVorname;Kennung;Punkte\nBo;s2;1\nAl;s1;2\n", "", "s1"), "s2=s2; s1=s1"},
		{people(t, "学号\t姓名\n20231\t李\n20232\t王\n", "", "20232"), "20231=20231; 20232=20232"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
	if got := people(t, "Bo;s2\nAl;s1\n", "", "s1"); !strings.Contains(got, "Add such a header") {
		t.Errorf("a table with no header lost its first student: %s", got)
	}
}

func TestSummaryRowsAreNobody(t *testing.T) {
	for content, want := range map[string]string{
		"name,login,mark\nAl,al,1\nTotal,,1\nAverage:,,\"0,5\"\n": "al=al",
		"login,name,mark\nal,Al,1\nTOTAL\n":                       "al=al",
		"al\nTotal: 1\n":                                          "al=al",
		"name,login\nAl,al\nMax,max\nSum Li,sum\n":                "al=al; max=max; sum=sum li",
	} {
		if got := people(t, content, "", "al", "max"); got != want {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}
