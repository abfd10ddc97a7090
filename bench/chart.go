package main

import (
	"bytes"
	"fmt"
	"math"
)

// chart draws the engines' times as an SVG, on a logarithmic axis.
func (r *report) chart() []byte {
	const left, decade, line, decades = 190, 110, 20, 5 // from 10 ns to 1 ms
	x := func(nanos int64) int { return left + int(decade*max(0, math.Log10(float64(nanos))-1)) }
	width, height := left+decade*decades+40, line*(len(workloadNames)*(len(peerNames)+2)+2)
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
<title>Mean time for one decision, by engine and workload</title>
<rect width="100%%" height="100%%" fill="white"/>
`, width, height)
	for nanos := int64(10); nanos <= 1e6; nanos *= 10 {
		fmt.Fprintf(&svg, `<path d="M%[1]d %[2]dV%[3]d" stroke="#ddd"/><text x="%[1]d" y="%[4]d" text-anchor="middle">%[5]s</text>`+"\n",
			x(nanos), line, height-2*line, height-line, nanoseconds.format(nanos))
	}
	y := 0
	for _, workload := range workloadNames {
		y += line * 3 / 2
		fmt.Fprintf(&svg, `<text x="10" y="%d" font-weight="bold">%s</text>`+"\n", y, workload)
		for _, name := range peerNames {
			nanos, colour := r.Engines[workload][name], map[bool]string{true: "#0b62c4", false: "#777"}[name == nameOurs]
			y += line
			fmt.Fprintf(&svg, `<g fill="%s"><text x="%d" y="%d" text-anchor="end">%s</text><circle cx="%d" cy="%d" r="5"/><text x="%d" y="%[3]d">%[8]s</text></g>`+"\n",
				colour, left-10, y, name, x(nanos), y-4, x(nanos)+10, nanoseconds.format(nanos))
		}
		y += line / 2
	}
	return append(svg.Bytes(), "</svg>\n"...)
}
