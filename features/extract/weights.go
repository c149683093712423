package extract

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"situ/features/hub"
	"situ/internal/nn"
)

// Open opens the spec's weights, and first downloads them if need be.
func (s Spec) Open(ctx context.Context, models hub.Cache, cacheDir string) (hub.Weights, error) {
	if s.Weights == "" && s.Hub != nil {
		weights, _, err := models.Open(ctx, *s.Hub)
		return weights, err
	}
	weights, err := models.OpenFile(ctx, cmp.Or(s.Weights, s.URL), cacheDir)
	if err != nil && s.Weights == "" && ctx.Err() == nil {
		err = fmt.Errorf("%w; to use a copy of your own, choose %s:weights=FILE", err, s.Name)
	}
	return weights, err
}

// bind builds the spec's graph, and fails unless the checkpoint is of just that network.
func (s Spec) bind(weights hub.Weights) (*nn.Graph, error) {
	names := weights.Names()
	p := &part{Checkpoint: weights, prefix: s.prefixIn(names), used: map[string]bool{}}
	g, err := s.graph(p, s.layer)
	if err != nil {
		return nil, fmt.Errorf("%s does not fit %w", weights.Name, err)
	}
	// A deeper network may have all the tensors of this one.
	for _, name := range names {
		shape, _ := weights.Shape(name)
		filter := len(shape) >= 4 && (strings.HasSuffix(name, "weight") || strings.HasSuffix(name, "_w"))
		if strings.HasPrefix(name, p.prefix) && !p.used[name] && (filter || strings.HasSuffix(name, "running_mean")) {
			return nil, fmt.Errorf("%s does not fit %s, which has no tensor %s", weights.Name, s.Name, name)
		}
	}
	if s.Weights != "" {
		g.Ranges = nil // Any that it came with are for other weights.
	}
	return g, nil
}

// prefixIn finds what training put before the network's own names, such as "state_dict.module.". Of several, it takes the shortest.
func (n *Network) prefixIn(names []string) string {
	var shortest *string
	for _, name := range names {
		for _, marker := range n.markers {
			if prefix, ok := strings.CutSuffix("."+name, "."+marker); ok && (shortest == nil || len(prefix) < len(*shortest)) {
				shortest = new(strings.TrimSuffix(name, marker))
			}
		}
	}
	return *cmp.Or(shortest, new(""))
}

// part is the tensors under a prefix. It notes those that a graph asks for.
type part struct {
	nn.Checkpoint
	prefix string
	used   map[string]bool
}

func (p *part) Shape(name string) (nn.Shape, bool) {
	p.used[p.prefix+name] = true
	return p.Checkpoint.Shape(p.prefix + name)
}

func (p *part) Read(name string) ([]float32, error) { return p.Checkpoint.Read(p.prefix + name) }
