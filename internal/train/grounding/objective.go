package grounding

import (
	"gonum.org/v1/gonum/floats"

	"situ/events/moments"
	"situ/internal/nn"
)

const (
	// MCN wants a right moment nearer to its sentence than a wrong one by margin. interVideo weighs the wrong
	// moment in another video against those in the same one, which are those with an IoU under wrongIoU.
	margin, interVideo, wrongIoU = 0.1, 0.2, 0.5
	// passValues bounds the values in a pass's widest tensor, and so the memory that it needs.
	passValues = 1 << 24
)

// Objective holds the IoUs at which TAN's target starts to rise from 0, and reaches 1.
type Objective struct{ Low, High float64 }

// network is a design with its loss, which is the sum of its towers'. Its further outputs are their scores.
func (Objective) network(d moments.Design, weights *nn.Parameters, t nn.Trainer) nn.Network {
	side := d.Clips + map[bool]int{true: (d.Kernel - 1) * d.Layers}[d.Published]
	widest := side * side * d.Hidden
	if _, direct := t.(nn.Convolver); !direct && d.Kind == moments.TAN {
		widest *= d.Kernel * d.Kernel
	}
	return nn.Network{
		Name: "moments", Most: func(int) int { return passValues / widest },
		Define: func(g *nn.Graph, _ int) []*nn.Node {
			g.Exact = !d.Published
			wording := d.WordingInput(g)
			scores := d.Scores(g, weights, wording)
			var losses []*nn.Node
			if d.Kind == moments.TAN {
				losses = crossEntropies(g, scores)
			} else {
				losses = rankings(g, scores, d.Scores(g, weights, wording))
			}
			return append([]*nn.Node{nn.Joined(losses).Sum(1)}, scores...)
		},
	}
}

// crossEntropies takes the targets that scaled gives. A sigmoid is a softmax of its logit and 0.
func crossEntropies(g *nn.Graph, scores []*nn.Node) (losses []*nn.Node) {
	count := scores[0].Shape.Last()
	targets := g.Input(nn.Float, 1, count, 2)
	for _, logits := range scores {
		losses = append(losses, logits.Reshape(1, count, 1).Pad([]int{0, 0, 0}, []int{0, 0, 1}).CrossEntropy(targets))
	}
	return losses
}

// scaled gives each candidate's target and its complement, over the number of candidates.
func (o Objective) scaled(ious []float64) []float32 {
	targets, count := make([]float32, 0, 2*len(ious)), float64(len(ious))
	for _, iou := range ious {
		target := max(0, min(1, (iou-o.Low)/(o.High-o.Low)))
		targets = append(targets, float32(target/count), float32((1-target)/count))
	}
	return targets
}

// rankings takes the weights that ranked gives. The wrong moment in the other video has the right one's endpoints.
func rankings(g *nn.Graph, scores, others []*nn.Node) (losses []*nn.Node) {
	right, wrong := g.Input(nn.Float, scores[0].Shape...), g.Input(nn.Float, scores[0].Shape...)
	for i := range scores {
		bar := scores[i].Multiply(right).Sum(1).Scale(-1).Shift(margin)
		intra := scores[i].Add(bar).Apply(nn.ReLU).Multiply(wrong).Sum(1)
		inter := others[i].Multiply(right).Sum(1).Add(bar).Apply(nn.ReLU)
		losses = append(losses, intra.Scale(1-interVideo).Add(inter.Scale(interVideo)))
	}
	return losses
}

// ranked marks the best candidate, and shares a weight of 1 among the wrong ones.
func ranked(ious []float64) (right, wrong []float32) {
	right, wrong = make([]float32, len(ious)), make([]float32, len(ious))
	best := floats.MaxIdx(ious)
	bar := min(wrongIoU, ious[best])
	count := floats.Count(func(iou float64) bool { return iou < bar }, ious)
	for i, iou := range ious {
		if iou < bar {
			wrong[i] = 1 / float32(count)
		}
	}
	right[best] = 1
	return right, wrong
}
