// Package extract takes features for research from video: it chooses a network's weights, cuts its clips, and runs it.
package extract

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"go.uber.org/zap"

	"situ/features/hub"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
)

// Options says where networks come from, and where they run.
type Options struct {
	Executor nn.Executor
	// Arithmetic names the executor's: one of the CPU's precisions, or "cuda".
	Arithmetic string
	Hub        hub.Cache
	// CacheDir keeps downloads that are not from the hub, and int8 ranges.
	CacheDir string
	Log      *zap.Logger
}

// Description is all that decides a model's vectors.
type Description struct {
	Model         string `json:"model"`
	Weights       string `json:"weights"`
	Preprocessing string `json:"preprocessing"`
}

// Same reports whether two give the same vectors. Weights are known by their hash, whatever their file is called.
func (d Description) Same(other Description) bool {
	hash := func(weights string) string { return weights[strings.LastIndexByte(weights, '@')+1:] }
	return d.Model == other.Model && d.Preprocessing == other.Preprocessing && hash(d.Weights) == hash(other.Weights)
}

// Model is a spec that is ready to run. It is safe for concurrent use.
type Model struct {
	Description
	spec    Spec
	program nn.Program
	// slots bounds the clips that wait for the executor, over all the videos and models of a Set.
	slots chan struct{}
}

// Set is the models that share a pass over each video. An empty one does nothing.
type Set []*Model

// Load fetches and compiles the models. A fault in any checkpoint is found before the first is compiled.
func Load(ctx context.Context, specs []Spec, o Options) (set Set, err error) {
	graphs, slots := make([]*nn.Graph, len(specs)), make(chan struct{}, min(4*runtime.GOMAXPROCS(0), 64))
	for i, s := range specs {
		weights, err := s.Open(ctx, o.Hub, o.CacheDir)
		if err == nil {
			graphs[i], err = s.bind(weights)
		}
		if err != nil {
			return nil, err
		}
		set = append(set, &Model{Description: Description{Model: s.Label, Weights: weights.Name}, spec: s, slots: slots})
	}
	for i, m := range set {
		if err := m.compile(ctx, graphs[i], o); err != nil {
			set[:i].Close()
			return nil, err
		}
	}
	return set, nil
}

func (m *Model) compile(ctx context.Context, g *nn.Graph, o Options) (err error) {
	if o.Arithmetic == string(cpu.Int8) && g.Ranges == nil {
		if g.Ranges, err = m.spec.ranges(ctx, g, o); err != nil {
			return err
		}
		if len(g.Ranges) == 0 {
			o.Arithmetic = string(cpu.BF16)
		}
	}
	pixels := g.Nodes[slices.IndexFunc(g.Nodes, func(n *nn.Node) bool { _, ok := n.Op.(nn.Normalize); return ok })].Op.(nn.Normalize)
	m.Preprocessing = fmt.Sprintf("%s %s; %s; short side %d, centre %d; RGB mean %.6g, std %.6g; %s",
		m.spec.Name, m.spec.layer, m.spec.sampling(), m.spec.short, m.spec.side, pixels.Mean, pixels.Std, o.Arithmetic)
	if err := ctx.Err(); err != nil {
		return err
	}
	m.program, err = o.Executor.Compile(g)
	return err
}

// ID differs between sets that give different vectors.
func (s Set) ID() (id string) {
	for _, m := range s {
		id += fmt.Sprintf("%q", m.Description)
	}
	return id
}

// Close frees the networks.
func (s Set) Close() {
	for _, m := range s {
		m.program.Close()
	}
}

// Vector is a model's output for a span.
type Vector struct {
	Span
	Values []float32
}

func (n *Network) item(clip pictures) nn.Item {
	if n.pathway == nil {
		return nn.Item{clip}
	}
	var picked pictures
	for _, i := range n.pathway {
		picked = append(picked, clip[i])
	}
	return nn.Item{picked, clip}
}

func (m *Model) run(clips ...clip) (vectors []Vector, err error) {
	items := make([]nn.Item, len(clips))
	for i, c := range clips {
		items[i] = m.spec.item(c.pictures)
	}
	results, err := m.program.Run(items...)
	for i, rows := range results {
		if m.spec.vectors != nil {
			rows = m.spec.vectors(rows[0], m.spec.layer)
		}
		for j, span := range clips[i].spans {
			if slices.ContainsFunc(rows[j], func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }) {
				err = errors.New("its values are not finite, so its weights may be damaged")
			}
			vectors = append(vectors, Vector{span, rows[j]})
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.Model, err)
	}
	return vectors, nil
}
