package hub_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/features/hub"
)

func TestAFilledFolderCanBeMoved(t *testing.T) {
	h := start(t, serve(weights))
	fillAndMove := func() {
		here, there := filepath.Join(t.TempDir(), "new"), filepath.Join(t.TempDir(), "moved")
		mustFetch(t, hub.Cache{Dir: here, Fill: true})
		require.NoError(t, os.Rename(here, there))
		files, err := os.ReadDir(mustFetch(t, hub.Cache{Dir: there}))
		require.NoError(t, err)
		require.Len(t, files, 1)
		assert.True(t, files[0].Type().IsRegular())
	}
	fillAndMove()
	assert.Error(t, hub.Cache{}.Check(model), "the cache gets no second copy")

	mustFetch(t, hub.Cache{})
	fillAndMove()
	assert.Len(t, h.requests, 2, "what the cache has is copied")
}

func TestFillingReplacesNothingAndKeepsNothingWrong(t *testing.T) {
	h := start(t, serve(damaged))
	c := hub.Cache{Dir: t.TempDir(), Fill: true}
	name := filepath.Join(c.Dir, "org/net/model.safetensors")
	mustFail(t, c, "the download's SHA-256")
	assert.NoFileExists(t, name)

	t.Setenv("HF_HUB_OFFLINE", "1")
	mustFail(t, c, "HF_HUB_OFFLINE")

	write(t, name, []byte("mine"))
	mustFail(t, c, "delete it")
	kept, err := os.ReadFile(name)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(kept))
	assert.Len(t, h.requests, 1)
}
