package hub

import (
	"context"
	"path/filepath"

	"situ/internal/nn"
)

// Open fetches m, and returns its weights and its folder.
func (c Cache) Open(ctx context.Context, m Model) (weights Weights, dir string, err error) {
	if dir, err = c.Fetch(ctx, m); err != nil {
		return weights, "", err
	}
	file, err := nn.OpenSafetensors(filepath.Join(dir, "model.safetensors"), m.Repo+"@"+m.Revision)
	return Weights{file, m.String()}, dir, err
}
