package conformance

import (
	"encoding/xml"
	"fmt"
	"io"
	"time"
)

type junitSuite struct {
	XMLName   xml.Name    `xml:"testsuite"`
	Name      string      `xml:"name,attr"`
	Tests     int         `xml:"tests,attr"`
	Failures  int         `xml:"failures,attr"`
	Errors    int         `xml:"errors,attr"`
	Skipped   int         `xml:"skipped,attr"`
	Time      string      `xml:"time,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
}

// junitMessage has the text twice, because some viewers show only the one or the other.
type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Count returns how many checks came out so.
func Count(results []Result, outcome Outcome) (n int) {
	for _, result := range results {
		if result.Outcome == outcome {
			n++
		}
	}
	return n
}

// WriteJUnit reports a run on a site.
func WriteJUnit(w io.Writer, site string, began time.Time, results []Result) error {
	seconds := func(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
	suite := junitSuite{
		Name: "moorage conformance on " + site, Timestamp: began.UTC().Format("2006-01-02T15:04:05"),
		Tests: len(results), Failures: Count(results, Failed), Skipped: Count(results, Skipped),
	}
	var total time.Duration
	for _, result := range results {
		c, message := junitCase{Name: result.Name, Class: "conformance", Time: seconds(result.Duration)}, &junitMessage{result.Reason, result.Reason}
		switch result.Outcome {
		case Failed:
			c.Failure = message
		case Skipped:
			c.Skipped = message
		}
		suite.Cases, total = append(suite.Cases, c), total+result.Duration
	}
	suite.Time = seconds(total)
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
