package loop

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// Plot draws the losses against the epochs, as SVG. Steps are averaged, down to about two hundred points.
func (h History) Plot() []byte {
	const left, top, width, height, points, ticks = 60, 30, 560, 300, 200, 4
	var means, ends []float64
	steps := 0
	for part := range slices.Chunk(h.Losses, 1+len(h.Losses)/points) {
		steps += len(part)
		means, ends = append(means, stat.Mean(part, nil)), append(ends, float64(steps)/float64(h.StepsPerEpoch))
	}
	epochs, highest := max(1, h.Epochs()), slices.Max(slices.Concat(means, h.Held, []float64{1e-6}))
	x := func(epoch float64) float64 { return left + width*epoch/float64(epochs) }
	y := func(loss float64) float64 { return top + height*(1-loss/highest) }

	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 380" font-family="sans-serif" font-size="12">
<rect width="640" height="380" fill="white"/><text x="%d" y="372" text-anchor="middle">epoch</text>
<text x="%d" y="18" fill="steelblue">training loss</text>`, left+width/2, left)
	for tick := range ticks + 1 {
		loss := highest * float64(tick) / ticks
		fmt.Fprintf(&svg, `<path d="M%d %.1fh%d" stroke="lightgrey"/><text x="%d" y="%.1[2]f" text-anchor="end">%.3[5]g</text>`, left, y(loss), width, left-6, loss)
	}
	for epoch := 0; epoch <= epochs; epoch += 1 + epochs/20 {
		fmt.Fprintf(&svg, `<text x="%.1f" y="%d" text-anchor="middle">%d</text>`, x(float64(epoch)), top+height+18, epoch)
	}
	svg.WriteString("\n" + `<polyline fill="none" stroke="steelblue" points="`)
	for i, mean := range means {
		fmt.Fprintf(&svg, "%.1f,%.1f ", x(ends[i]), y(mean))
	}
	svg.WriteString(`"/>` + "\n")
	for i, loss := range h.Held {
		if i == 0 {
			fmt.Fprintf(&svg, `<text x="%d" y="18" fill="darkorange">held-out loss</text>`, left+100)
		}
		fmt.Fprintf(&svg, `<circle cx="%.1f" cy="%.1f" r="4" fill="darkorange"/>`, x(float64(i+1)), y(loss))
	}
	return []byte(svg.String() + "</svg>\n")
}
