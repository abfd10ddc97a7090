package main

import (
	"encoding/xml"
	"fmt"

	"github.com/interlock/interlock/pdp/authoring"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	File    string       `xml:"file,attr"`
	Line    int          `xml:"line,attr,omitempty"`
	Failure *junitDetail `xml:"failure"`
	Skipped *junitDetail `xml:"skipped"`
}

type junitDetail struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) add(outcome string) {
	c.Tests++
	switch outcome {
	case "fail":
		c.Failures++
	case "skip":
		c.Skipped++
	}
}

// junitReport has a suite for each file. A name has its line, since readers of the
// format take tests with equal names for one.
func junitReport(results []authoring.TestResult) []byte {
	var all junitSuites
	for _, r := range results {
		if len(all.Suites) == 0 || all.Suites[len(all.Suites)-1].Name != r.File {
			all.Suites = append(all.Suites, &junitSuite{Name: r.File})
		}
		one := junitCase{Name: r.Name, Class: r.File, File: r.File, Line: r.Line}
		if r.Line > 0 {
			one.Name = fmt.Sprintf("%s (line %d)", r.Name, r.Line)
		}
		switch detail := (&junitDetail{r.Detail, r.Detail}); r.Outcome {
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
