package xclip

import (
	_ "embed"
	"slices"

	"situ/features/picture"
	"situ/internal/nn"
)

// int8Ranges is written by internal/calibrate.
//
//go:embed int8.safetensors
var int8Ranges []byte

// Video is the vision tower. It is safe for concurrent use.
type Video struct{ program nn.Program }

// Graph takes a clip to a vector for each frame, of any length. Its ranges suit the published weights.
func Graph(checkpoint nn.Checkpoint) (*nn.Graph, error) {
	g, err := visionGraph(checkpoint)
	if err == nil {
		g.Ranges, err = nn.DecodeRanges(int8Ranges)
	}
	return g, err
}

// NewVideo compiles the vision tower.
func NewVideo(e nn.Executor, checkpoint nn.Checkpoint) (*Video, error) {
	g, err := Graph(checkpoint)
	if err != nil {
		return nil, err
	}
	program, err := e.Compile(g)
	return &Video{program}, err
}

// Embed returns a vector of length 1 for each of a clip's views, which must be Side pixels square.
func (v *Video) Embed(clip [Frames]picture.View) ([][]float32, error) {
	results, err := v.program.Run(nn.Item{picture.Views(clip[:])})
	if err != nil {
		return nil, err
	}
	return PerFrame(results[0][0]), nil
}

// PerFrame turns the graph's output into a vector of length 1 for each frame.
func PerFrame(output []float32) (vectors [][]float32) {
	for vector := range slices.Chunk(output, Dim) {
		vectors = append(vectors, nn.Unit(vector))
	}
	return vectors
}

// Prepare waits until the tower is compiled.
func (v *Video) Prepare() error {
	_, err := v.program.Run()
	return err
}

// Close frees the tower.
func (v *Video) Close() { v.program.Close() }
