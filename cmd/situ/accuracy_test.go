package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/events/verbs"
	"situ/internal/testenv"
)

// table returns the rows of a tab-separated file, without its header.
func table(t *testing.T, path string) [][]string {
	reader := csv.NewReader(bytes.NewReader(contents(t, path)))
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	require.NoError(t, err)
	return rows[1:]
}

// TestRealClips runs the labelled clips once.
func TestRealClips(t *testing.T) {
	truth, clips := testenv.Data(t, "truth", "verbs.tsv"), labelledClips(t)
	labelled := runAside(t, append(slices.Sorted(maps.Keys(clips)), "--config", fallRule(t, "2s"))...).exits(0)
	records := labelled.bySource()

	t.Run("verbs", func(t *testing.T) { checkVerbs(t, truth, labelled.records) })
	t.Run("falls, then lies for 2 s", func(t *testing.T) { checkFallAlerts(t, table(t, truth), printedAlerts(t, labelled.data, "list")) })
	t.Run("six people one by one", func(t *testing.T) {
		assert.Equal(t, []string{"grey", "black", "black", "black", "grey", "grey"}, tops(records["intel_one_by_one_person.mp4"], 0))
	})
	t.Run("shoppers keep their ids and colours", func(t *testing.T) {
		// Seven of them are in view for most of the clip, and four of those cross. With some processors' rounding, one gets a new id.
		shop := records["nvidia_retail_1080p_hevc.mp4"]
		assert.GreaterOrEqual(t, len(tops(shop, 9)), 6)
		assert.Subset(t, tops(shop, 4), []string{"black", "blue", "white", "grey"})
	})
	t.Run("built-in verbs", func(t *testing.T) { checkSenses(t, records, 4) })
}

func labelledClips(t *testing.T) map[string]bool {
	clips := map[string]bool{}
	for _, row := range table(t, testenv.Data(t, "truth", "verbs.tsv")) {
		clips[testenv.Data(t, row[0])] = true
	}
	return clips
}

// TestOtherBuiltInVerbs runs the other clips in which a verb was seen to be right, as far as that event.
func TestOtherBuiltInVerbs(t *testing.T) {
	vocabulary, err := verbs.Load("")
	require.NoError(t, err)
	var shipped, seen []string
	for _, verb := range vocabulary.Verbs {
		shipped = append(shipped, verb.Name)
	}
	labelled, ends, folder := labelledClips(t), map[string]float64{}, t.TempDir()
	for _, row := range table(t, "testdata/senses.tsv") {
		seen = append(seen, row[0])
		clip := testenv.Data(t, row[1])
		if _, err := os.Stat(clip); err != nil {
			t.Logf("%s is not checked: %s may not be passed on", row[0], row[1])
		} else if !labelled[clip] {
			ends[clip] = max(ends[clip], parse[float64](t, []byte(row[2]))+3)
		}
	}
	require.ElementsMatch(t, shipped, seen, "each verb needs a clip in which it has been seen to be right")
	for clip, end := range ends {
		if name := filepath.Join(folder, filepath.Base(clip)); filepath.Ext(clip) == ".mp4" {
			testenv.FFmpeg(t, "-i", clip, "-t", fmt.Sprint(end), "-c", "copy", name)
		} else {
			require.NoError(t, os.WriteFile(name, contents(t, clip), 0o600))
		}
	}
	checkSenses(t, runAside(t, folder).exits(0).bySource(), 5)
}

func checkVerbs(t *testing.T, truth string, records []events.Record) {
	var lines bytes.Buffer
	for _, r := range records {
		require.NoError(t, json.NewEncoder(&lines).Encode(r))
	}
	scorer := exec.CommandContext(t.Context(), "python3", testenv.Data(t, "..", "tools", "score-verbs"), truth)
	scorer.Stdin = &lines
	out, err := scorer.Output()
	require.NoError(t, err)
	t.Log(string(out))
	got := parse[struct {
		Right   float64
		Mean    float64            `json:"mean_per_verb"`
		Found   int                `json:"falls_found"`
		False   int                `json:"false_falls"`
		PerVerb map[string]float64 `json:"per_verb"`
	}](t, out)
	// int8 rounds a little differently on each family of processors.
	assert.GreaterOrEqual(t, got.Right, 85.0)
	assert.GreaterOrEqual(t, got.Mean, 75.0)
	assert.GreaterOrEqual(t, got.Found, 12)
	assert.LessOrEqual(t, got.False, 2)
	for _, verb := range []string{"pick", "put", "wave", "punch", "bend", "crawl"} {
		assert.GreaterOrEqual(t, got.PerVerb[verb], 50.0, verb)
	}
}

func checkFallAlerts(t *testing.T, truth [][]string, alerts []events.Alert) {
	counts := map[string]int{}
	for _, a := range alerts {
		counts[a.Source]++
	}
	var due, found int
	for i, row := range truth {
		if name := filepath.Base(row[0]); strings.HasPrefix(row[3], "fall") {
			assert.LessOrEqual(t, counts[name], 1, name)
			if next := truth[i+1]; strings.HasPrefix(next[3], "lie") && parse[float64](t, []byte(next[2]))-parse[float64](t, []byte(next[1])) >= 2 {
				due, found = due+1, found+counts[name]
			}
			delete(counts, name)
		}
	}
	t.Logf("%d of %d", found, due)
	assert.Equal(t, 11, due)
	assert.GreaterOrEqual(t, found, 9)
	assert.Empty(t, counts, "these clips have no fall")
}

// tops returns the colour of each person who is in at least so many records, in order of appearance.
func tops(records []events.Record, least int) (colours []string) {
	var ids []string
	texts, counts := map[string]string{}, map[string]int{}
	for _, r := range records {
		for _, e := range r.Entities {
			if e.Class == "person" && counts[e.ID] == 0 {
				ids = append(ids, e.ID)
			}
			texts[e.ID], counts[e.ID] = e.Text, counts[e.ID]+1
		}
	}
	for _, id := range ids {
		if counts[id] >= least {
			colours = append(colours, strings.TrimSuffix(strings.TrimPrefix(texts[id], "person in a "), " top"))
		}
	}
	return colours
}

// checkSenses looks for each verb whose clip has records. A few may be silent, since they lie near a threshold, where processors differ.
func checkSenses(t *testing.T, records map[string][]events.Record, few int) {
	var said, silent []string
	for _, row := range table(t, "testdata/senses.tsv") {
		switch clip := records[filepath.Base(row[1])]; {
		case clip == nil:
		case slices.ContainsFunc(clip[parse[int](t, []byte(row[2]))/2].SSRs, func(s events.SSR) bool { return s.Verb == row[0] }):
			said = append(said, row[0])
		default:
			silent = append(silent, row[0])
		}
	}
	t.Log("silent:", silent)
	assert.Greater(t, len(said), 15)
	assert.LessOrEqual(t, len(silent), few)
}

func TestAnEmptyRoomIsIdleThroughChangesOfLight(t *testing.T) {
	// Each clip's first second shows an empty place, which is played on while the light steps and swells.
	var rooms []string
	for _, name := range []string{"truth/le2i_home_081.mp4", "truth/aboda_4.mp4", "cameras/intel_one_by_one_person.mp4", "cameras/intel_bottle_detection.mp4"} {
		room := filepath.Join(t.TempDir(), filepath.Base(name))
		testenv.FFmpeg(t, "-t", "1", "-i", testenv.Data(t, name), "-t", "16", "-preset", "ultrafast", "-vf",
			"loop=-1:10,setpts=N/10/TB,fps=10,eq=eval=frame:gamma='if(lt(mod(t,6.3),3),1,0.55)':brightness='0.12*sin(t)',noise=alls=4:allf=t", room)
		rooms = append(rooms, room)
	}
	records := run(t, rooms...).exits(0).records
	require.Len(t, records, 8*len(rooms))
	for _, r := range records {
		assert.Equal(t, events.Idle, r.State, "%s at %v: %s", r.Source, r.Start, r.Text)
	}
}

func TestAPosterIsNoActor(t *testing.T) {
	poster := filepath.Join(t.TempDir(), "poster.mp4")
	testenv.FFmpeg(t, "-ss", "4.8", "-i", testenv.Sample(t), "-t", "12", "-g", "25", "-crf", "28", "-vf",
		"loop=-1:1,setpts=N/25/TB,eq=eval=frame:brightness='0.08*sin(t)',noise=alls=5:allf=t", poster)
	for _, r := range run(t, poster).exits(0).records {
		assert.Equal(t, events.Idle, r.State, "at %v: %s", r.Start, r.Text)
	}
}

func TestOneFlagTurnsTheShortcutsOff(t *testing.T) {
	still := filepath.Join(t.TempDir(), "still.mp4")
	testenv.FFmpeg(t, "-i", testenv.Sample(t), "-t", "6", "-g", "25", "-vf", "loop=-1:1,setpts=N/25/TB", still)
	short, full := run(t, still).exits(0).records, run(t, still, "--no-shortcuts").exits(0).records
	require.Len(t, short, 3)
	require.Len(t, full, 3)
	for i := range full {
		assert.Equal(t, []any{events.Reused, events.Full}, []any{short[i].Quality, full[i].Quality})
		assert.Equal(t, []any{full[i].ID, full[i].Text}, []any{short[i].ID, short[i].Text})
		assert.NotEqual(t, full[i].Rev, short[i].Rev)
	}
}
