package slowfast

import (
	"fmt"
	"strings"

	"situ/internal/nn"
)

// layerName names a convolution and its batch norm.
type layerName struct{ conv, norm string }

// names is how a checkpoint names the layers. Stages count from 0.
type names interface {
	stem(pathway int) layerName
	// fusion leads into the stage.
	fusion(stage int) layerName
	// block takes the branch "a", "b" or "c", or "" for the shortcut.
	block(pathway, stage, block int, branch string) layerName
}

type pyTorchVideo struct{}

func (pyTorchVideo) stem(pathway int) layerName {
	at := fmt.Sprintf("blocks.0.multipathway_blocks.%d.", pathway)
	return layerName{at + "conv", at + "norm"}
}

func (pyTorchVideo) fusion(stage int) layerName {
	at := fmt.Sprintf("blocks.%d.multipathway_fusion.", stage)
	return layerName{at + "conv_fast_to_slow", at + "norm"}
}

func (pyTorchVideo) block(pathway, stage, block int, branch string) layerName {
	at := fmt.Sprintf("blocks.%d.multipathway_blocks.%d.res_blocks.%d.", stage+1, pathway, block)
	if branch == "" {
		return layerName{at + "branch1_conv", at + "branch1_norm"}
	}
	return layerName{at + "branch2.conv_" + branch, at + "branch2.norm_" + branch}
}

type caffe2 struct{}

var pathwayPrefix = [...]string{slow: "", fast: "t_"}

func normed(conv string) layerName { return layerName{conv, conv + "_bn"} }

func (caffe2) stem(pathway int) layerName {
	return layerName{pathwayPrefix[pathway] + "conv1", pathwayPrefix[pathway] + "res_conv1_bn"}
}

// fusion is named after the layer that it reads.
func (c caffe2) fusion(stage int) layerName {
	if stage == 0 {
		return normed("t_pool1_subsample")
	}
	return normed(c.block(fast, stage-1, depths[stage-1]-1, "c").norm + "_subsample")
}

func (caffe2) block(pathway, stage, block int, branch string) layerName {
	at := fmt.Sprintf("%sres%d_%d_branch", pathwayPrefix[pathway], stage+2, block)
	if branch == "" {
		return normed(at + "1")
	}
	return normed(at + "2" + branch)
}

// blobs lets layers find Caffe2's tensors by PyTorch's endings. Despite its name, "riv" is the variance itself.
type blobs struct{ nn.Checkpoint }

var endings = strings.NewReplacer("_bn.weight", "_bn_s", ".weight", "_w", ".bias", "_b", ".running_mean", "_rm", ".running_var", "_riv")

func (b blobs) Shape(name string) (nn.Shape, bool) { return b.Checkpoint.Shape(endings.Replace(name)) }

func (b blobs) Read(name string) ([]float32, error) { return b.Checkpoint.Read(endings.Replace(name)) }
