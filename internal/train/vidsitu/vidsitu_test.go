package vidsitu

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"situ/events"
	"situ/events/relations"
	"situ/internal/numpy"
	"situ/internal/testenv"
	"situ/internal/train/jsonfile"
)

const sample = `[{
"Ev1": {"vid_seg_int": "v_a_seg_b-_seg_5_15", "VerbID": "pick_up.04", "EvRel": "Enables", "Args": {
	"Arg0 (agent (a person))": "The Courier.", "Arg1 (thing)": "box", "Arg2 (seller)": "-",
	"ArgM (direction (usually up or down))": "Up", "ArgM (mood)": "glad", "Scene of the Event": "a Porch"}},
"Ev2": {"vid_seg_int": "v_a_seg_b-_seg_5_15", "VerbID": "walk.01", "EvRel": "NoRel", "Args": {"Arg0": "dog"}},
"Ev3": {"vid_seg_int": "v_a_seg_b-_seg_5_15", "VerbID": "trip.01", "Args": {"Arg0": "courier in red", "Arg1": "red"}},
"Ev4": {"vid_seg_int": "v_a_seg_b-_seg_5_15", "VerbID": "fall.01", "EvRel": "Causes", "Args": {"Arg1": "red"}},
"Ev5": {"vid_seg_int": "v_a_seg_b-_seg_5_15", "VerbID": "bark.01", "Args": {"Arg0": "courier in blue"}}
}]`

func parse(data []byte) ([]Clip, error) {
	values, err := jsonfile.Values(data)
	if err != nil {
		return nil, err
	}
	return Parse(values)
}

func saved(t *testing.T, content string) string {
	name := filepath.Join(t.TempDir(), "clips.json")
	require.NoError(t, os.WriteFile(name, []byte(content), 0o666))
	return name
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, err := Read(saved(t, sample))
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"byte-order mark": "\ufeff" + sample,
		"UTF-16":          utf16,
		"blank lines":     "\r\n" + strings.ReplaceAll(sample, "\n", "\r\n\r\n") + "\r\n\r\n",
		"no list":         strings.Trim(sample, "[]"),
		"letter case": strings.NewReplacer("Ev1", "EV1", "EvRel", "evrel", "VerbID", "verbId", "walk.01", "Walk.01", "NoRel", "norel",
			"Arg0 (agent", "ARG0 (Agent", "Scene of the Event", "scene of the event", "direction", "Direction").Replace(sample),
		"spacing": strings.NewReplacer(`"Enables"`, `" Enables "`, "NoRel", "No Rel", `"fall.01"`, `"fall.01\t"`, `"Ev2"`, `"Ev 2"`,
			"Arg1 (thing)", "Arg1(thing) ", "in red", "in  red", `_5_15",`, `_5_15 ",`).Replace(sample),
	} {
		got, err := Read(saved(t, content))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestRolesFollowArgList(t *testing.T) {
	clips, err := parse([]byte(strings.Replace(sample, `"Args": {"Arg0": "courier in red"`, `"Arg_List": {"Arg0": "10", "Arg1": 2}, "Args": {"Arg0": "courier in red"`, 1)))
	require.NoError(t, err)
	assert.Equal(t, "trip.01 <Arg1> red <Arg0> courier in red", relations.AllArgs.Write(clips[0].SSRs[2]))
}

func TestOfficialEvaluationScoresAgreeingAnnotators(t *testing.T) {
	const c, e, n = events.Causes, events.Enables, events.NoRel
	clips := []Clip{
		{ID: "a", Labels: [5]events.Label{c, c, "", c, c}},
		{ID: "alone", Labels: [5]events.Label{c, "", "", e, n}},
		{ID: "a", Labels: [5]events.Label{c, e, "", e, e}},
		{ID: "a", Labels: [5]events.Label{c, c, "", e, n}},
		{ID: "a", Labels: [5]events.Label{c, e, "", c, n}},
	}
	assert.Equal(t, [][5]bool{{0: true, 1: true}, {0: true, 3: true, 4: true}, {0: true, 3: true}, {0: true, 1: true, 3: true}, {}}, Scored(clips))
	assert.Equal(t, []int{0, 1}, First(clips))
}

func TestEachEventPoolsTheFrameThatMatchesItsSSR(t *testing.T) {
	clips, err := parse([]byte(sample))
	require.NoError(t, err)
	c, dir := &clips[0], t.TempDir()
	var frames []float32
	for i := range 5 {
		frames = append(frames, float32(i+1), 0, 0, float32(i+1))
	}
	testenv.SaveArrays(t, filepath.Join(dir, c.ID+"_feats.npy"), numpy.Floats("", frames, 10, 2))
	f := Features{Dir: dir, Video: relations.Video{Frames: 1}, Embed: func(sentences ...string) (vectors [][]float32, _ error) {
		for _, sentence := range sentences {
			vectors = append(vectors, map[bool][]float32{true: {1, 0}, false: {0, 1}}[sentence == "dog walk"])
		}
		return vectors, nil
	}}
	require.NoError(t, f.Fill(c.ID, &c.Window))
	assert.Equal(t, [5][]float32{{0, 1}, {2, 0}, {0, 3}, {0, 4}, {0, 5}}, c.Video)
	f.Dim = 3
	require.ErrorContains(t, f.Fill(c.ID, &c.Window), "its features have 2 values, not 3")
	require.ErrorContains(t, f.Fill("../"+filepath.Base(dir)+"/"+c.ID, &c.Window), "has no features for the clip")
}

func TestRecordsFromElsewhere(t *testing.T) {
	told, err := ReadTold(saved(t, `{"source": "d/a.mp4", "index": 1, "ssrs": [{"verb": "stale"}]}
{"ssrs": [{"sense": "Pick_up.04", "roles": [{"role": "arg0", "text": "The dog"}, {"role": "Arg1", "text": "ball"}]}]}
{"source": "d/a.mp4", "index": 1, "ssrs": [{"verb": "run"}]}
{"source": "d/a.mp4", "index": 0, "ssrs": []}`))
	require.NoError(t, err)
	require.Len(t, told.Runs, 2)
	assert.Equal(t, []events.State{events.Idle, events.Active}, []events.State{told.Runs[0][0].State, told.Runs[0][1].State})
	assert.Equal(t, [5]events.SSR{1: {Verb: "run", Sense: "run.01"}}, told.Windows()["a"].SSRs)
	r := told.Runs[1][0]
	assert.Equal(t, []string{"clips.json:0:0", "The dog pick up ball", "dog"}, []string{r.ID, r.Text, r.SSRs[0].Roles[0].Entity})

	told, err = ReadTold(saved(t, `{"index": 1, "ssrs": []} {"index": 2, "ssrs": []} {"ssrs": [{"verb": "Push"}]}`))
	require.NoError(t, err)
	require.Len(t, told.Runs[0], 3)
	assert.Equal(t, []any{3, "push.01"}, []any{told.Runs[0][2].Index, told.Runs[0][2].SSRs[0].Sense})

	for content, want := range map[string]string{
		`{"state": "gap"}`:                        "a gap, and nothing else, has a reason",
		`{"ssrs": [], "index": -1}`:               "is below 0",
		`{"ssrs": [{"verb": "go", "score": 70}]}`: "is not from 0 to 1",
		`{"verbs": []}`:                           "neither records",
		`{"ssrs": []} {"text": "x"}`:              "record 2: it has no ssrs",
		`{"ssrs": [{"roles": []}]}`:               "record 1: its SSR 1 has no verb",
		`{"ssrs": [], "index": "1"}`:              `unexpected string at "index"`,
		`{"ssrs": [], "state": "active"}`:         "it is active, and has 0 ssrs",
		`{"ssrs": [], "schema": "other/9"}`:       `its schema is "other/9"`,
	} {
		_, err := ReadTold(saved(t, content))
		assert.ErrorContains(t, err, want)
	}
}

func TestParse(t *testing.T) {
	clips, err := parse([]byte(sample))
	require.NoError(t, err)
	require.Len(t, clips, 1)
	assert.Equal(t, []string{"a_seg_b-"}, Videos(clips))
	assert.Equal(t, [5]events.Label{events.Enables, events.NoRel, "", events.Causes, ""}, clips[0].Labels)
	assert.Equal(t, events.SSR{Verb: "pick up", Sense: "pick_up.04", Score: 1, Roles: []events.Role{
		{Role: "Arg0", Name: "agent (a person)", Text: "The Courier.", Entity: "courier in red"},
		{Role: "Arg1", Name: "thing", Text: "box", Entity: "box"},
		{Role: "ADir", Text: "Up"},
		{Role: "AScn", Text: "a Porch"},
	}}, clips[0].SSRs[0])
	assert.Equal(t, "red", clips[0].SSRs[3].Roles[0].Entity, "an equal description comes first")
	assert.Equal(t, "courier in blue", clips[0].SSRs[4].Roles[0].Entity)
}

func TestBadFiles(t *testing.T) {
	const clip = `annotation 1, clip "v_a_seg_b-_seg_5_15": `
	changed := func(from, to string) string { return strings.Replace(sample, from, to, 1) }
	for content, want := range map[string]string{
		"":                              "it is empty",
		`[]`:                            "it is empty",
		sample[:200]:                    "not JSON, on line 4",
		"\n\n{}\n\n{,}":                 "not JSON, on line 5",
		changed("glad", "gl\xe4d"):      "it is not UTF-8 text",
		`["v_a_seg_5_15"]`:              "annotation 1 is not an object",
		changed(`"Ev1"`, `"Ev6"`):       clip + "Ev1 is missing",
		changed(`"walk.01"`, `""`):      clip + "Ev2 has no VerbID",
		changed(`"walk.01"`, `1`):       clip + "Ev2 has a field VerbID that is not text",
		changed(`"NoRel"`, `"Follows"`): clip + `Ev2 has the EvRel "Follows"`,
		changed(`"NoRel"`, `"NoRel", "evrel": "Causes"`):          clip + `Ev2 has the field "evrel" twice`,
		changed(`"Args": {"Arg0": "dog"}`, `"Arguments": {}`):     clip + "Ev2 has no Args",
		changed(`"dog"`, `["dog"]`):                               clip + "Ev2 has a field Args that is not an object of texts",
		changed(`"Arg0": "dog"`, `"who": "dog"`):                  clip + `Ev2 has "who" in Args`,
		changed(`_15", "VerbID": "bark`, `_16", "VerbID": "bark`): clip + "Ev5 has the vid_seg_int of another clip",
	} {
		name := saved(t, content)
		_, err := Read(name)
		assert.ErrorContains(t, err, name+": "+want)
	}
}

func TestFilms(t *testing.T) {
	clips := []Clip{{ID: "b"}, {ID: "a"}}
	read := func(text string) ([]string, error) {
		index := filepath.Join(t.TempDir(), "films.tsv")
		require.NoError(t, os.WriteFile(index, []byte(text), 0o600))
		return Films(index, clips)
	}
	films, err := read("\r\nrow\t Clip ID\tMovie\r\n\r\n0\ta\t\"Up\" Again\r\n1\tb\tDown\r\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"down", "upagain"}, films)
	_, err = read("clip_id,movie\n")
	require.ErrorContains(t, err, "the first line must name")
	_, err = read("clip_id\tmovie\nb\tDown\na\n")
	require.ErrorContains(t, err, `no film for the clip "a"`)
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(`{"index": 1, "ssrs": [{"verb": "run", "roles": [{"role": "Arg0", "text": "dog"}]}]}`)
	f.Fuzz(func(t *testing.T, annotations string) {
		if values, err := jsonfile.Values([]byte(annotations)); err == nil {
			runs, _ := parseRuns(values, "file")
			Told{Runs: runs}.Windows()
		}
		clips, err := parse([]byte(annotations))
		if err != nil {
			require.NotContains(t, err.Error(), "\n")
			return
		}
		for _, c := range clips {
			require.NotEmpty(t, c.ID)
			require.Empty(t, c.Labels[relations.Centre])
		}
	})
}
