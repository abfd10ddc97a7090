// Package junit writes the results of a policy's tests as JUnit XML.
package junit

import (
	"encoding/xml"
	"fmt"

	"github.com/interlock/interlock/pdp/authoring"
)

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type testSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	counts
	Suites []*testSuite `xml:"testsuite"`
}

type testSuite struct {
	Name string `xml:"name,attr"`
	counts
	Cases []testCase `xml:"testcase"`
}

type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	File    string   `xml:"file,attr"`
	Line    int      `xml:"line,attr,omitempty"`
	Failure *message `xml:"failure"`
	Skipped *message `xml:"skipped"`
}

type message struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (c *counts) add(outcome string) {
	c.Tests++
	switch outcome {
	case "fail":
		c.Failures++
	case "skip":
		c.Skipped++
	}
}

// Report has a suite for each file. A name has its line, since readers of the
// format take tests with equal names for one.
func Report(results []authoring.TestResult) []byte {
	var all testSuites
	for _, r := range results {
		if len(all.Suites) == 0 || all.Suites[len(all.Suites)-1].Name != r.File {
			all.Suites = append(all.Suites, &testSuite{Name: r.File})
		}
		one := testCase{Name: r.Name, Class: r.File, File: r.File, Line: r.Line}
		if r.Line > 0 {
			one.Name = fmt.Sprintf("%s (line %d)", r.Name, r.Line)
		}
		switch detail := (&message{r.Detail, r.Detail}); r.Outcome {
		case "fail":
			one.Failure = detail
		case "skip":
			one.Skipped = detail
		}
		suite := all.Suites[len(all.Suites)-1]
		suite.Cases = append(suite.Cases, one)
		suite.add(r.Outcome)
		all.add(r.Outcome)
	}
	text, _ := xml.MarshalIndent(all, "", "  ") // it holds nothing that can fail
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text)
}
