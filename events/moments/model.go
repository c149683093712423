package moments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"situ/features/hub"
	"situ/features/transformer"
	"situ/internal/nn"
)

const (
	// suppression is the IoU above which a moment gives way to a better one, as in 2D-TAN.
	suppression = 0.5
	// A window puts forward at most perWindow moments, and a video perVideo.
	perWindow, perVideo = 16, 100
	// viewsAtOnce bounds the memory that a long video needs.
	viewsAtOnce = 32
)

// Model is a trained Locator. It is safe for concurrent use.
type Model struct {
	Design
	text    Encoder
	program nn.Program
}

// Open returns the model that "situ train moments" left in a folder, with its text model.
func Open(ctx context.Context, dir string, e nn.Executor, models hub.Cache) (*Model, error) {
	d, weights, err := ReadFolder(dir)
	if err != nil {
		return nil, err
	}
	text, err := OpenEncoder(ctx, d.Text, e, models)
	if err != nil {
		return nil, err
	}
	m, err := d.Bind(weights, text, e)
	if err != nil {
		text.Close()
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return m, nil
}

// ReadFolder reads a trained folder, and compiles nothing.
func ReadFolder(dir string) (Design, nn.Checkpoint, error) {
	data, err := os.ReadFile(filepath.Join(dir, DesignFile))
	if err != nil {
		return Design{}, nil, fmt.Errorf("%s is not the folder of a trained moment model: %w", dir, err)
	}
	d, err := ParseDesign(data)
	if err != nil {
		return d, nil, fmt.Errorf("%s: %w", filepath.Join(dir, DesignFile), err)
	}
	weights, err := transformer.OpenWeights(dir)
	return d, weights, err
}

// Bind compiles the design with some weights. Closing the model closes the encoder.
func (d Design) Bind(weights nn.Checkpoint, text Encoder, e nn.Executor) (*Model, error) {
	g, err := nn.Build("moments", func(g *nn.Graph) []*nn.Node {
		g.Exact = !d.Published // In bf16, neighbouring candidates often tie.
		return d.Scores(g, weights, d.WordingInput(g))
	})
	if err != nil {
		return nil, err
	}
	program, err := e.Compile(g)
	return &Model{d, text, program}, err
}

// Close frees the network and the text model.
func (m *Model) Close() {
	m.program.Close()
	m.text.Close()
}

// Locate implements Locator, for streams of any length and rate. Scores are from 0 to 1.
func (m *Model) Locate(sentence string, streams ...Stream) ([]Moment, error) {
	if err := m.check(streams); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(streams, func(s Stream) bool { return len(s.Spans) == 0 || s.Spans[len(s.Spans)-1][1] <= s.Spans[0][0] }) {
		return nil, nil
	}
	embeddings, err := m.text.Embed(sentence)
	if err != nil {
		return nil, err
	}
	wording := m.Wording(embeddings[0])
	batches := slices.Collect(slices.Chunk(m.windows(streams), viewsAtOnce))
	best := make([][]Moment, len(batches))
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, windows := range batches {
		group.Go(func() (err error) { best[i], err = m.score(wording, streams, windows); return err })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	found := slices.Concat(best...)
	if slices.ContainsFunc(found, func(m Moment) bool { return math.IsNaN(m.Score) }) {
		return nil, errors.New("the moment model gave scores that are not numbers")
	}
	found = Suppress(found, suppression, perVideo)
	for i, f := range found {
		if found[i].Score = math.Exp(f.Score); m.Kind == TAN {
			found[i].Score = 1 / (1 + math.Exp(-f.Score))
		}
	}
	return found, nil
}

// score returns each window's best moments, of those that have any vectors.
func (m *Model) score(wording []float32, streams []Stream, windows []Moment) (found []Moment, err error) {
	items := make([]nn.Item, len(windows))
	for i, w := range windows {
		items[i] = append(nn.Item{wording}, m.View(wording, streams, w)...)
	}
	results, err := m.program.Run(items...)
	for i := 0; err == nil && i < len(windows); i++ {
		near := Stream{Spans: streams[0].Spans[streams[0].after(windows[i].Start):streams[0].from(windows[i].End)]}
		seen := slices.DeleteFunc(m.Fuse(windows[i], results[i]), func(c Moment) bool { return !near.reaches(c) })
		found = append(found, Suppress(seen, suppression, perWindow)...)
	}
	return found, err
}

// Fuse gives a window's candidates the weighted sum of the towers' scores.
func (d Design) Fuse(window Moment, scores [][]float32) []Moment {
	all := d.Candidates(window)
	for i, t := range d.Towers {
		for j, score := range scores[i] {
			all[j].Score += t.Share * float64(score)
		}
	}
	return all
}

func (d Design) check(streams []Stream) error {
	if len(streams) != len(d.Towers) {
		return fmt.Errorf("the model reads %d streams of features, not %d", len(d.Towers), len(streams))
	}
	for i, s := range streams {
		if at := slices.IndexFunc(s.Vectors, func(v []float32) bool { return len(v) != d.Towers[i].Dim }); at >= 0 {
			return fmt.Errorf("the model reads %s, not of %d", d.Towers[i].Source, len(s.Vectors[at]))
		}
		if len(s.Spans) != len(s.Vectors) || !slices.IsSortedFunc(s.Spans, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) }) {
			return errors.New("a stream needs a span for each vector, in order")
		}
	}
	return nil
}
