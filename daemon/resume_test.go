package daemon

import (
	"bytes"
	"encoding/gob"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"situ/config"
	"situ/decode"
	"situ/events/ssr"
	"situ/events/verbs"
	"situ/features"
	"situ/features/hub"
	"situ/internal/nn/cpu"
	"situ/internal/testenv"
)

// One narrator is saved and made anew after every window.
func TestARestoredNarratorSaysTheSame(t *testing.T) {
	cache := config.Default().Cache
	executor, err := cpu.New(cpu.Options{Precision: "int8", CacheDir: cache})
	require.NoError(t, err)
	models, err := features.Load(t.Context(), executor, hub.Cache{}, cache)
	require.NoError(t, err)
	defer models.Close()
	models.Shortcuts = true
	vocabulary, err := verbs.Load("")
	require.NoError(t, err)
	lexicon, err := ssr.NewLexicon(vocabulary, models.Phrases)
	require.NoError(t, err)

	clips := []string{testenv.Sample(t)}
	if _, err := os.Stat(testenv.Root(t, "..", "shared", "data")); err == nil {
		clips = append(clips, testenv.Data(t, "truth", "urfd_fall_01.mp4"))
	}
	for _, clip := range clips {
		source, err := decode.Open(t.Context(), clip, decode.Options{Step: features.Step})
		require.NoError(t, err)
		unbroken, broken, largest := ssr.NewNarrator(lexicon, nil), ssr.NewNarrator(lexicon, nil), 0
		for w, err := range models.Stream(source) {
			require.NoError(t, err)
			want, err := unbroken.Describe(w)
			require.NoError(t, err)
			got, err := broken.Describe(w)
			require.NoError(t, err)
			require.Equal(t, want, got, "%s at %v", clip, w.Start)

			var state bytes.Buffer
			var saved checkpoint
			require.NoError(t, gob.NewEncoder(&state).Encode(checkpoint{Narrator: broken.Save()}))
			largest = max(largest, state.Len())
			require.NoError(t, gob.NewDecoder(&state).Decode(&saved))
			broken = ssr.NewNarrator(lexicon, nil)
			broken.Restore(saved.Narrator)
		}
		source.Close()
		t.Logf("%s: at most %d kB", clip, largest/1000)
	}
}
