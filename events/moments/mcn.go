package moments

import "situ/internal/nn"

const (
	// mcnNarrowing is how many times wider MCN's hidden layer is than the space in which distances are taken.
	mcnNarrowing = 5
	mcnDropout   = 0.3
)

// mcn joins local, global and temporal-endpoint features. Its first layer is linear, so it is applied before clips are pooled.
func (l Layout) mcn(g *nn.Graph, s nn.Scope, wording *nn.Node, v view) *nn.Node {
	cells, width := l.cells(), l.Hidden/mcnNarrowing
	means := l.table(g, "means", len(cells), l.Clips*l.Samples, func(set func(int, int, float32)) {
		for i, c := range cells {
			for sample := c.first * l.Samples; sample < (c.last+1)*l.Samples; sample++ {
				set(i, sample, 1/float32((c.last+1-c.first)*l.Samples))
			}
		}
	})
	endpoints := l.table(g, "endpoints", len(cells), 2, func(set func(int, int, float32)) {
		for i, c := range cells {
			set(i, 0, float32(c.first)/float32(l.Clips))
			set(i, 1, float32(c.last+1)/float32(l.Clips))
		}
	})
	local := l.samples(s, v).Transpose(0, 2, 1).Linear(means, nil).Transpose(0, 2, 1)
	hidden := local.Add(s.Linear("global", v.mean, l.Hidden)).Add(s.Linear("endpoints", endpoints, l.Hidden)).Apply(nn.ReLU)
	moments := s.Linear("moment", hidden, width)
	if l.Published {
		moments = moments.Dropout(mcnDropout)
	}
	apart := moments.Add(l.sentence(s, wording, v, width).Scale(-1))
	return apart.Multiply(apart).Sum(2).Reshape(1, len(cells)).Scale(-1)
}
