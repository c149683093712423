package teach

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events/cues"
	"situ/internal/train/clips"
	"situ/internal/train/corrections"
)

func TestACorrectionTeachesWhatItsClipWould(t *testing.T) {
	var seen []clips.Seen
	var saved []corrections.Example
	for i := range 12 {
		verb, e := []string{"wave", "kneel"}[i%2], event(0, cues.Values{"most speed": float64(i % 2)}, 10+i%2, 100+i)
		seen, saved = append(seen, clip(i, verb, "", e)), append(saved, corrections.Example{Verb: verb, Video: fmt.Sprint(i), Example: e.Example()})
	}
	fromClips, _ := learn(t, clips.Whole, seen)

	rare := corrections.Example{Verb: "juggle", Video: "0", Example: saved[0].Example}
	e, notes, err := NewCorrected(clips.Set{Clips: []clips.Clip{seen[10].Clip, seen[11].Clip}}, append(saved[:10], rare, rare, rare))
	require.NoError(t, err)
	assert.Equal(t, []string{`"juggle" is left out: it needs corrections from 3 videos or more, and has them from 1.`}, notes)
	e.Add(seen[10])
	e.Add(seen[11])
	mixed, err := e.Learn(t.Context(), landmarks, func(float64) {})
	require.NoError(t, err)
	assert.Equal(t, fromClips, mixed)

	_, _, err = NewCorrected(clips.Set{}, saved[:4])
	assert.ErrorContains(t, err, "no verb has enough corrections")
}
