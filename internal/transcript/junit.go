package transcript

import (
	"encoding/xml"
	"io"
	"strings"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Seconds float64    `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// WriteJUnit reports the outcomes in the XML that CI systems read.
func WriteJUnit(out io.Writer, outcomes []Outcome) error {
	suite := junitSuite{Name: "lab run", Tests: len(outcomes)}
	for _, outcome := range outcomes {
		testCase := junitCase{Name: outcome.Label, Class: "transcripts", Seconds: float64(outcome.Duration.Milliseconds()) / 1000}
		if outcome.Failure != nil {
			headline, _, _ := strings.Cut(outcome.Failure.Error(), "\n")
			testCase.Failure = &junitNote{headline, outcome.Failure.Error()}
			suite.Failures++
		}
		if outcome.Skipped != "" {
			testCase.Skipped = &junitNote{Message: outcome.Skipped}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, testCase)
	}
	report, err := xml.MarshalIndent(suite, "", "  ")
	if err == nil {
		_, err = io.WriteString(out, xml.Header+string(report)+"\n")
	}
	return err
}
