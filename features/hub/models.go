package hub

import "fmt"

// Model is one revision of a repository on the Hugging Face hub.
type Model struct {
	// Repo is ORG/NAME, and Revision a whole commit hash.
	Repo, Revision string
	// Job says what situ uses the model for.
	Job     string
	Licence string
	// Files lists only what situ reads.
	Files []File
}

// File is one file of a Model.
type File struct {
	Name, SHA256 string
	Size         int64
}

// String names the model as records do: ORG/NAME@abc1234.
func (m Model) String() string { return fmt.Sprintf("%s@%.7s", m.Repo, m.Revision) }

// Size is the total size of the model's files, in bytes.
func (m Model) Size() (size int64) {
	for _, f := range m.Files {
		size += f.Size
	}
	return size
}

// The models that situ uses.
var (
	XCLIP = Model{
		Repo: "microsoft/xclip-base-patch32", Revision: "a2e27a78a2b5d802e894b8a1ef14f3a8ce490963",
		Job: "video", Licence: "MIT",
		Files: []File{
			{"merges.txt", "f526393189112391ce6f9795d4695f704121ce452c3aad1f5335cc41337eba85", 524657},
			{"model.safetensors", "abf286e8cdd0612761c3e42d3a55eca998382dfa67a04a0f3fdcdfa4f150cdbb", 786414772},
		},
	}
	DETR = Model{
		Repo: "facebook/detr-resnet-50", Revision: "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
		Job: "entities", Licence: "Apache-2.0",
		Files: []File{
			{"model.safetensors", "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81", 166587896},
		},
	}
	MiniLM = Model{
		Repo: "sentence-transformers/all-MiniLM-L6-v2", Revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
		Job: "text", Licence: "Apache-2.0",
		Files: []File{
			{"vocab.txt", "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3", 231508},
			{"model.safetensors", "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db", 90868376},
		},
	}
	VGG16 = Model{
		Repo: "timm/vgg16.tv_in1k", Revision: "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
		Licence: "BSD-3-Clause",
		Files: []File{
			{"model.safetensors", "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8", 553432986},
		},
	}

	// All lists those of the main job.
	All = []Model{XCLIP, DETR, MiniLM}
)
