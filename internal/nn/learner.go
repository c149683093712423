package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Network is a model with its loss, written for one item, in sizes such as the lengths of a sentence.
type Network struct {
	Name string
	// Define binds Parameters for what is to be learnt. Its first output is the item's loss, [1, 1].
	Define func(g *Graph, size int) []*Node
	// Most is how many items of a size go through the device at once. It bounds memory, and changes no gradient.
	Most func(size int) int
}

// Learner takes a network's gradients. Each size that it meets keeps its working memory until Close, so a large
// network should be given few. It is not safe for concurrent use.
type Learner struct {
	trainer Trainer
	network Network
	passes  map[passKey]*prepared
	// slopes receives each parameter's gradient from a pass.
	slopes map[*parameter][]float32
	masks  map[float32][]float32
}

type passKey struct {
	size, items int
	learning    bool
}

// prepared is a pass with the memory that it reads and writes. When learning, its last input is each item's share
// of the loss, and its outputs are the losses and then the gradients of some feeds.
type prepared struct {
	Pass
	expansion
	sloped  []feed
	staged  [][]byte
	outputs [][]float32
}

// NewLearner compiles nothing until it is needed. It binds the network's parameters, by defining it in one size.
func NewLearner(t Trainer, n Network, size int) (*Learner, error) {
	l := &Learner{t, n, map[passKey]*prepared{}, map[*parameter][]float32{}, map[float32][]float32{}}
	_, err := l.define(passKey{size: size})
	return l, err
}

// Close frees what has been compiled. The learner may be used again.
func (l *Learner) Close() {
	for _, p := range l.passes {
		p.Close()
	}
	clear(l.passes)
}

// Backward adds the gradient of the items' mean loss to the parameters', and returns that loss. The random
// source decides dropout. It pads the items to a batch of full, since each number of them is compiled apart.
func (l *Learner) Backward(size, full int, items []Item, random *rand.Rand) (loss float64, err error) {
	p, err := l.prepare(size, full, true)
	if err != nil {
		return 0, err
	}
	for part := range slices.Chunk(items, p.items) {
		shares := make([]float32, p.items)
		for i := range part {
			shares[i] = 1 / float32(len(items))
		}
		if err := l.run(p, part, random, Bytes(shares)); err != nil {
			return 0, err
		}
		loss += float64(Dot(shares, p.outputs[0]))
		p.accumulate(part)
	}
	if math.IsNaN(loss) || math.IsInf(loss, 0) {
		return 0, ErrDiverged
	}
	return loss, nil
}

// Forward gives the network's outputs at the parameters' present values, without dropout. It pads as Backward does.
func (l *Learner) Forward(size, full int, items []Item) (results []Result, err error) {
	p, err := l.prepare(size, full, false)
	if err != nil {
		return nil, err
	}
	for part := range slices.Chunk(items, p.items) {
		if err := l.run(p, part, nil); err != nil {
			return nil, err
		}
		for i := range part {
			result := make(Result, len(p.outputs))
			for j, all := range p.outputs {
				each := len(all) / p.items
				result[j] = slices.Clone(all[i*each:][:each])
			}
			results = append(results, result)
		}
	}
	return results, nil
}

func (l *Learner) define(key passKey) (*Graph, error) {
	return Build(l.network.Name, func(g *Graph) []*Node {
		g.learning = key.learning
		outputs := l.network.Define(g, key.size)
		check(!key.learning || outputs[0].Batched && slices.Equal(outputs[0].Shape, Shape{1, 1}), "a loss of %v is not one for each item", outputs[0].Shape)
		return outputs
	})
}

func (l *Learner) prepare(size, full int, learning bool) (*prepared, error) {
	turns := 1 + (full-1)/max(1, l.network.Most(size))
	key := passKey{size, 1 + (full-1)/turns, learning}
	if p, ok := l.passes[key]; ok {
		return p, nil
	}
	source, err := l.define(key)
	if err != nil {
		return nil, err
	}
	p := &prepared{expansion: expansion{trainer: l.trainer, items: key.items, source: source, nodes: map[*Node]*Node{}, whole: map[*parameter]*Node{}}}
	if _, err := Build(source.Name, p.build); err != nil {
		return nil, err
	}
	if p.Pass, err = l.trainer.Prepare(p.graph); err != nil {
		return nil, err
	}
	p.staged, p.outputs = make([][]byte, len(p.feeds)), make([][]float32, len(p.graph.Outputs))
	for i, out := range p.graph.Outputs {
		if !learning || i == 0 || p.sloped[i-1].rows {
			p.outputs[i] = make([]float32, out.Shape.Size())
			continue
		}
		t := p.sloped[i-1].parameter
		if l.slopes[t] == nil {
			l.slopes[t] = make([]float32, len(t.values))
		}
		p.outputs[i] = l.slopes[t]
	}
	l.passes[key] = p
	return p, nil
}

func (p *prepared) build(g *Graph) (outputs []*Node) {
	p.graph, g.Exact = g, p.source.Exact
	if !p.source.learning {
		for _, out := range p.source.Outputs {
			outputs = append(outputs, p.node(out))
		}
		return outputs
	}
	loss := p.node(p.source.Outputs[0])
	var leaves []*Node
	var feeds []feed
	for i, f := range p.feeds {
		if f.parameter != nil {
			leaves, feeds = append(leaves, g.Inputs[i]), append(feeds, f)
		}
	}
	shares := g.Input(Float, loss.Shape...)
	shares.Batched, outputs = false, []*Node{loss}
	for i, slope := range gradients(loss, shares, leaves) {
		if slope != nil {
			outputs, p.sloped = append(outputs, slope), append(p.sloped, feeds[i])
		}
	}
	return outputs
}

// run fills the batch with copies of the items.
func (l *Learner) run(p *prepared, items []Item, random *rand.Rand, more ...[]byte) error {
	if i := slices.IndexFunc(items, func(item Item) bool { return len(item) != len(p.source.Inputs) }); i >= 0 {
		return fmt.Errorf("the network takes %d inputs, not %d", len(p.source.Inputs), len(items[i]))
	}
	inputs := make([][]byte, len(p.feeds))
	for i, f := range p.feeds {
		switch n := p.graph.Inputs[i]; {
		case f.rate > 0:
			inputs[i] = Bytes(l.mask(f.rate, n.Shape.Size(), random))
		case f.parameter != nil && !f.rows:
			inputs[i] = Bytes(f.parameter.values)
		default:
			if p.staged[i] == nil {
				p.staged[i] = make([]byte, n.Shape.Size()*map[Type]int{Float: 4, Int: 4, Byte: 1}[n.Type])
			}
			inputs[i] = p.staged[i]
			each := len(inputs[i]) / p.items
			for j := range p.items {
				if err := f.fill(inputs[i][j*each:][:each], items[j%len(items)][f.input]); err != nil {
					return err
				}
			}
		}
	}
	return p.Run(append(inputs, more...), p.outputs)
}

func (f feed) fill(dst []byte, value any) error {
	if !f.rows {
		return Fill(dst, value)
	}
	ids, _ := value.([]int32)
	count, width := f.parameter.shape[0], f.parameter.shape[1]
	if len(dst) != 4*width*len(ids) {
		return fmt.Errorf("an input of %d ids was given %d, as %T", len(dst)/4/width, len(ids), value)
	}
	for i, id := range ids {
		if id < 0 || int(id) >= count {
			return fmt.Errorf("%s has no row %d", f.parameter.name, id)
		}
		copy(dst[4*width*i:], Bytes(f.parameter.values[int(id)*width:][:width]))
	}
	return nil
}

func (p *prepared) accumulate(items []Item) {
	slopes := p.outputs[1:]
	for i, f := range p.sloped {
		if sum := f.parameter.slope(); f.rows {
			width, rest := f.parameter.shape[1], slopes[i]
			for _, item := range items {
				for _, id := range item[f.input].([]int32) {
					AddScaled(sum[int(id)*width:][:width], 1, rest[:width])
					rest = rest[width:]
				}
			}
		}
	}
	inParallel(len(p.sloped), func(i int) {
		if f := p.sloped[i]; !f.rows {
			AddScaled(f.parameter.gradient, 1, slopes[i])
		}
	})
}

// mask returns a random stretch of one long mask, which costs nothing to draw.
func (l *Learner) mask(rate float32, count int, random *rand.Rand) []float32 {
	const starts, alignment = 1 << 16, 16
	if need := count + starts*alignment; len(l.masks[rate]) < need {
		source, long := rand.New(rand.NewPCG(0, 0)), make([]float32, need)
		for i := range long {
			if source.Float32() >= rate {
				long[i] = 1 / (1 - rate)
			}
		}
		l.masks[rate] = long
	}
	return l.masks[rate][alignment*random.IntN(starts):][:count]
}
