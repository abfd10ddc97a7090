package main

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"text/tabwriter"
)

// A report is the results of one run.
type report struct {
	Machine string `json:"machine"`
	Rows    []row  `json:"rows"`
	// Engines holds mean nanoseconds a call, by workload and then by engine.
	Engines map[string]map[string]int64 `json:"engines"`
	Users   []userTimes                 `json:"users"`
}

// userTimes is the mean nanoseconds a call of the two engines on a user's policy.
type userTimes struct {
	Policy string `json:"policy"`
	Ours   int64  `json:"ours"`
	OPA    int64  `json:"opa"`
}

// A row is one measurement of ours, usually beside another's.
type row struct {
	Measure string `json:"measure"`
	Against string `json:"against,omitempty"`
	Unit    unit   `json:"unit"`
	Ours    int64  `json:"ours"`
	Theirs  int64  `json:"theirs,omitempty"`
}

type unit string

const (
	nanoseconds unit = "ns"
	size        unit = "bytes"
	count       unit = "count"
)

// format gives three significant digits.
func (u unit) format(n int64) string {
	names := map[unit][]string{nanoseconds: {" ns", " µs", " ms", " s"}, size: {" B", " kB", " MB", " GB"}, count: {""}}[u]
	scaled := float64(n)
	for len(names) > 1 && scaled >= 999.5 {
		scaled, names = scaled/1000, names[1:]
	}
	return digits(scaled) + names[0]
}

func digits(x float64) string {
	if x >= 999.5 {
		return strconv.FormatFloat(math.Round(x), 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

func (r *report) add(measure, against string, u unit, ours, theirs int64) {
	r.Rows = append(r.Rows, row{Measure: measure, Against: against, Unit: u, Ours: ours, Theirs: theirs})
}

// print writes a Markdown table.
func (r *report) print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	fmt.Fprintf(table, "%s\n\n| Measure\t| Ours\t| Against\t| Theirs\t| Ratio\t|\n", r.Machine)
	fmt.Fprintln(table, "| ---\t| ---\t| ---\t| ---\t| ---\t|")
	for _, row := range r.Rows {
		var theirs, ratio string
		if row.Against != "" {
			theirs, ratio = row.Unit.format(row.Theirs), digits(float64(row.Ours)/float64(row.Theirs))+"× more"
			if row.Ours < row.Theirs {
				ratio = digits(float64(row.Theirs)/float64(row.Ours)) + "× less"
			}
		}
		fmt.Fprintf(table, "| %s\t| %s\t| %s\t| %s\t| %s\t|\n", row.Measure, row.Unit.format(row.Ours), row.Against, theirs, ratio)
	}
	return table.Flush()
}
