package extract

import (
	"time"

	"situ/decode"
	"situ/features/c3d"
	"situ/features/hub"
	"situ/features/slowfast"
	"situ/features/vgg"
	"situ/features/xclip"
	"situ/internal/nn"
)

// Network is one that features can be taken from.
type Network struct {
	Name string
	// The default weights are on the Hub, or else at the URL.
	Hub *hub.Model
	URL string

	graph func(checkpoint nn.Checkpoint, layer string) (*nn.Graph, error)
	// layers has the default first.
	layers []string
	// markers has a tensor of each layout, which shows where the network lies among a checkpoint's other things.
	markers []string
	// A frame's shorter side is scaled to short, and its middle square of size side is seen.
	short, side int
	// frames is the length of a clip, and usualStride the step from one clip to the next.
	frames, usualStride int
	// eventStep, if set, makes each event one clip by default, of frames that are sampled on this grid.
	eventStep time.Duration
	// usualRate, if set, takes the place of the video's own once a stride is given.
	usualRate float64
	// pathway, if set, picks the frames of an input that comes before the whole clip.
	pathway []int
	// vectors, if set, makes vectors of the graph's output. Otherwise that is the one vector.
	vectors func(output []float32, layer string) [][]float32
}

const (
	// frameLayer gives a vector for each frame of a clip.
	frameLayer = "frame"
	// wholeStep is the grid of X-CLIP's events, and so of the main job's. Its frames are few enough to be kept whole.
	wholeStep = decode.WindowLength / (2 * xclip.Frames)
)

// Networks lists them all.
var Networks = []*Network{
	{
		Name: "vgg16", Hub: &hub.VGG16, graph: vgg.Graph, layers: []string{"fc7", "fc6"}, markers: []string{"features.0.weight"},
		short: vgg.Side, side: vgg.Side, frames: 1, usualStride: 8,
	},
	{
		Name: "c3d", URL: "https://download.openmmlab.com/mmaction/recognition/c3d/c3d_sports1m_pretrain_20201016-dcc47ddc.pth",
		graph: c3d.Graph, layers: []string{"fc6", "fc7"}, markers: []string{"conv1a.conv.weight", "conv1.weight"},
		short: 128, side: c3d.Side, frames: c3d.Frames, usualStride: 8,
	},
	{
		Name: "slowfast", URL: "https://dl.fbaipublicfiles.com/pytorchvideo/model_zoo/kinetics/SLOWFAST_8x8_R50.pyth",
		graph: slowfast.Graph, layers: []string{"pool", "mean"}, markers: []string{"blocks.0.multipathway_blocks.0.conv.weight", "t_conv1_w"},
		short: slowfast.Side, side: slowfast.Side, frames: slowfast.Frames, usualStride: slowfast.Frames,
		eventStep: decode.WindowLength / slowfast.Frames, usualRate: 15, pathway: slowfast.SlowFrames,
	},
	{
		Name: "xclip", Hub: &hub.XCLIP, layers: []string{"event", frameLayer}, markers: []string{"vision_model.embeddings.class_embedding"},
		graph: func(checkpoint nn.Checkpoint, _ string) (*nn.Graph, error) { return xclip.Graph(checkpoint) },
		short: xclip.Side, side: xclip.Side, frames: xclip.Frames, eventStep: wholeStep,
		vectors: func(output []float32, layer string) [][]float32 {
			if layer == frameLayer {
				return xclip.PerFrame(output)
			}
			return [][]float32{nn.Direction(xclip.PerFrame(output)...)}
		},
	},
}
