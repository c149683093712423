package hub_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/features/hub"
	"situ/internal/testenv"
)

func TestACheckpointComesFromItsURLOnce(t *testing.T) {
	path := testenv.Root(t, "internal", "nn", "checkpoint", "testdata", "zip.pth")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	h := start(t, func(w http.ResponseWriter, r *http.Request) {
		switch filepath.Dir(r.URL.Path) {
		case "/good":
			http.ServeFile(w, r, path)
		case "/portal":
			fmt.Fprint(w, "<html>Sign in</html>")
		default:
			http.NotFound(w, r)
		}
	})
	server, cache := strings.Replace(os.Getenv("HF_ENDPOINT"), "//", "//me:secret@", 1), t.TempDir()
	open := func(c hub.Cache, location string) {
		t.Helper()
		weights, err := c.OpenFile(t.Context(), location, cache)
		require.NoError(t, err)
		assert.Equal(t, fmt.Sprintf("zip.pth@sha256:%.6x", sha256.Sum256(content)), weights.Name)
		assert.Contains(t, weights.Names(), "net.weight")
	}
	refused := func(location, want string) {
		t.Helper()
		_, err := hub.Cache{}.OpenFile(t.Context(), location, cache)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
		assert.Error(t, hub.Cache{}.CheckFile(location, cache))
	}
	open(hub.Cache{}, server+"/good/zip.pth")
	refused(server+"/portal/zip.pth", "what the server sent is not a checkpoint")
	refused(server+"/gone/zip.pth?token=secret", "404")
	refused(server, "does not name a file")
	refused(path+"x", "zip.pthx: no such file")
	assert.NotContains(t, h.headers("Authorization"), "Bearer "+token)

	asked := len(h.requests)
	t.Setenv("HF_HUB_OFFLINE", "1")
	open(hub.Cache{}, server+"/good/zip.pth")
	open(hub.Cache{}, path)
	open(hub.Cache{Dir: filepath.Dir(path)}, server+"/other/zip.pth")
	refused(server+"/other/zip.pth", "HF_HUB_OFFLINE")
	assert.Len(t, h.requests, asked)
}

func TestACheckpointThatChangesGetsAnotherName(t *testing.T) {
	path, cache := filepath.Join(t.TempDir(), "weights"), t.TempDir()
	var ids []string
	for _, sample := range []string{"zip.pth", "legacy.pth"} {
		content, err := os.ReadFile(testenv.Root(t, "internal", "nn", "checkpoint", "testdata", sample))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, content, 0o600))
		weights, err := hub.Cache{}.OpenFile(t.Context(), path, cache)
		require.NoError(t, err)
		ids = append(ids, weights.ID())
	}
	assert.NotEqual(t, ids[0], ids[1])
}
