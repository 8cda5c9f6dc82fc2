package transcript

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"acklab/internal/remote"
)

// JUnitMarker opens every report whose suite is named after a lab command.
const JUnitMarker = xml.Header + `<testsuite name="lab `

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Seconds  string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Seconds string     `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// Case is one test in a JUnit report. It passed unless it has a Failure, an Error or a reason to be Skipped.
type Case struct {
	Class, Name string
	Duration    time.Duration
	Failure     error // it ran, and was wrong
	Error       error // it could not be run to its end
	Skipped     string
}

// Case is the outcome as a JUnit test. err is what Run returned with it.
func (o Outcome) Case(err error) Case {
	return Case{
		Class: "transcripts", Name: o.Label, Duration: o.Duration, Failure: o.Failure, Error: err, Skipped: o.Skipped,
	}
}

// WriteJUnit reports the cases in the XML that CI systems read. A repeated name
// gets a number, because GitLab keeps only the first case of each name.
func WriteJUnit(out io.Writer, name string, cases []Case) error {
	suite := junitSuite{Name: name, Tests: len(cases)}
	var total time.Duration
	uses := map[[2]string]int{}
	for _, c := range cases {
		testCase := junitCase{Name: c.Name, Class: c.Class, Seconds: seconds(c.Duration)}
		for uses[[2]string{c.Class, testCase.Name}] > 0 {
			uses[[2]string{c.Class, c.Name}]++
			testCase.Name = fmt.Sprintf("%s (run %d)", c.Name, uses[[2]string{c.Class, c.Name}])
		}
		uses[[2]string{c.Class, testCase.Name}] = 1
		switch {
		case c.Failure != nil:
			testCase.Failure = noteOf(c.Failure)
			suite.Failures++
		case c.Error != nil:
			testCase.Error = noteOf(c.Error)
			suite.Errors++
		case c.Skipped != "":
			testCase.Skipped = &junitNote{Message: c.Skipped}
			suite.Skipped++
		}
		total += c.Duration
		suite.Cases = append(suite.Cases, testCase)
	}
	suite.Seconds = seconds(total)
	report, err := xml.MarshalIndent(suite, "", "  ")
	if err == nil {
		_, err = io.WriteString(out, xml.Header+string(report)+"\n")
	}
	return err
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }

func noteOf(err error) *junitNote {
	detail := remote.HidePasswords(err.Error())
	headline, _, _ := strings.Cut(detail, "\n")
	return &junitNote{headline, detail}
}
