package main

import (
	"bytes"
	"fmt"
	"math"
)

// The chart's measures, in pixels. Its axis is logarithmic, from 10 ns to 1 ms.
const chartLeft, chartDecade, chartLine, chartDecades = 190, 110, 20, 5

const ourColour, theirColour = "#0b62c4", "#777"

func chartX(nanos int64) int {
	return chartLeft + int(chartDecade*max(0, math.Log10(float64(nanos))-1))
}

// A drawing is the lines of a chart, from the top down.
type drawing struct {
	bytes.Buffer
	y int
}

func (d *drawing) heading(text string) {
	d.y += chartLine * 3 / 2
	fmt.Fprintf(d, `<text x="10" y="%d" font-weight="bold">%s</text>`+"\n", d.y, text)
}

func (d *drawing) line(name, colour string) {
	d.y += chartLine
	fmt.Fprintf(d, `<text x="%d" y="%d" text-anchor="end" fill="%s">%s</text>`, chartLeft-10, d.y, colour, name)
}

func (d *drawing) dot(nanos int64, colour string) {
	fmt.Fprintf(d, `<g fill="%s"><circle cx="%d" cy="%d" r="5"/><text x="%d" y="%d">%s</text></g>`+"\n",
		colour, chartX(nanos), d.y-4, chartX(nanos)+10, d.y, nanoseconds.format(nanos))
}

// chart draws the engines' times as an SVG.
func (r *report) chart() []byte {
	var d drawing
	if len(r.Users) > 0 {
		d.heading("Users' policies: Interlock in blue, and OPA on the user's Rego alone")
	}
	for _, times := range r.Users {
		d.line(times.Policy, "black")
		d.dot(times.Ours, ourColour)
		d.dot(times.OPA, theirColour)
	}
	for _, workload := range workloadNames {
		d.heading("Other engines: " + workload)
		for _, name := range peerNames {
			colour := map[bool]string{true: ourColour, false: theirColour}[name == nameOurs]
			d.line(name, colour)
			d.dot(r.Engines[workload][name], colour)
		}
	}

	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
<title>Mean time for one decision, by engine and policy</title>
<rect width="100%%" height="100%%" fill="white"/>
`, chartLeft+chartDecade*chartDecades+40, d.y+5*chartLine/2)
	for nanos := int64(10); nanos <= 1e6; nanos *= 10 {
		fmt.Fprintf(&svg, `<path d="M%[1]d %[2]dV%[3]d" stroke="#ddd"/><text x="%[1]d" y="%[4]d" text-anchor="middle">%[5]s</text>`+"\n",
			chartX(nanos), 2*chartLine, d.y+chartLine/2, d.y+3*chartLine/2, nanoseconds.format(nanos))
	}
	svg.Write(d.Bytes())
	return append(svg.Bytes(), "</svg>\n"...)
}
