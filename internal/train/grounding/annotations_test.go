package grounding

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const (
	cleanLines  = "HALL 1.5 4##a person opens the door.\nHALL 3 9##a person sits.\nYard 0 2.5##The heron is eating.\n"
	activityNet = `{"v_HALL": {"duration": 10, "timestamps": [[1.5, 4], [3, 9]], "sentences": ["A person opens the door.", "  A person sits."]},
"v_Yard": {"duration": 5, "timestamps": [[0, 2.5]], "sentences": ["The heron is eating."]}}`
	tacos = `{"hall.avi": {"timestamps": [[30, 80], [60, 180]], "sentences": ["A person opens the door.", "A person sits."], "fps": 20, "num_frames": 200},
"yard.avi": {"timestamps": [[0, 75]], "sentences": ["The heron is eating."], "fps": 30.0, "num_frames": 150}}`
)

var meant = []string{"hall 1.5 4 a person opens the door.", "hall 3 9 a person sits.", "yard 0 2.5 the heron is eating."}

func meaning(a Annotations) (all []string) {
	for _, q := range a.Queries {
		all = append(all, fmt.Sprint(key(q.Video), " ", q.Start, q.End, " ", q.Sentence))
	}
	return all
}

// savings are ways in which people save a file.
var savings = map[string]func(string) string{
	"clean":       func(s string) string { return s },
	"BOM":         func(s string) string { return "\ufeff" + s },
	"CRLF":        strings.NewReplacer("\n", "\r\n").Replace,
	"CR":          strings.NewReplacer("\n", "\r").Replace,
	"blank lines": func(s string) string { return "\n \n" + strings.ReplaceAll(s, "\n", " \n\t\n") + "\n\n" },
	"joined":      strings.NewReplacer("\n", "\n\ufeff").Replace,
	"spaces":      strings.NewReplacer(" ", "   ", "##", " ## ").Replace,
	"upper case":  strings.ToUpper,
	"lower case":  strings.ToLower,
	"no last end": strings.TrimSpace,
	"UTF-16": func(s string) string {
		s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return s
	},
}

func TestEachFormatReadsAlikeHoweverItIsSaved(t *testing.T) {
	for format, text := range map[string]string{"lines": cleanLines, "tabs": strings.ReplaceAll(cleanLines, " ", "\t\u00a0"), "ActivityNet": activityNet, "TACoS": tacos} {
		for name, save := range savings {
			a, err := Read(write(t, t.TempDir(), "a", save(text)))
			require.NoError(t, err, format, name)
			assert.Equal(t, meant, meaning(a), format, name)
			if text[0] == '{' {
				assert.Equal(t, Durations{"hall": 10, "yard": 5}, a.Durations, format, name)
			}
		}
	}
}

func TestDurationsReadAlikeHoweverTheyAreSaved(t *testing.T) {
	for _, text := range []string{
		"id,subject,script,length\nHALL,A,\"Sits, then \"\"reads\"\"\",10\nYard,B,,5\n",
		"Our videos\nvideo;duration\nhall.mp4;10\n;\nyard.mp4;5\n",
		"length\tid\n10\thall\n5\tyard\n",
		"[{\"vid\":\"HALL\",\"duration\":10},\n{\"vid\":\"Yard\",\"duration\":\"5\"}]",
	} {
		for name, save := range savings {
			dir := t.TempDir()
			write(t, dir, animalKingdomDurations, save(text))
			a, err := Read(write(t, dir, "train.txt", cleanLines))
			require.NoError(t, err)
			require.NoError(t, a.AddDurations(), text, name)
			assert.Equal(t, Durations{"hall": 10, "yard": 5}, a.Durations, text, name)
		}
	}
}

func TestBadFilesAreRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "no queries",
		"a 1 2##x\n\na 1 2 x":      `line 3: expected VIDEO START END##SENTENCE, not "a 1 2 x"`,
		"a 1##x":                   "line 1: expected VIDEO",
		"a 1,5 2##x":               `not "1,5" and "2"`,
		"a NaN 2##x":               `not "NaN"`,
		"a 1 1e12##x":              "within a month",
		"a 1 2## ":                 "line 1: it has no sentence",
		"{\n\"a\": {]":             "not JSON, on line 2",
		`{"a": 1}`:                 `the video "a" is not an object`,
		`{"a": {"duration": 3}}`:   "needs timestamps and sentences",
		`[{"vid": "a"}]`:           `the video "vid" is not an object`,
		`{"a": {"timestamps": 3}}`: "timestamps that is not a list",

		`{"a": {"timestamps": [[1, 2]], "sentences": []}}`:                                 "1 timestamps and 0 sentences",
		`{"a": {"timestamps": [[1]], "sentences": ["x"]}}`:                                 "sentence 1 of a: expected a start and an end",
		`{"a": {"timestamps": [[null, 2]], "sentences": ["x"]}}`:                           "sentence 1 of a: expected a start and an end",
		`{"a": {"timestamps": [[1, 2]], "sentences": ["x"], "duration": 0}}`:               "needs a length",
		`{"a": {"timestamps": [[1, 2]], "sentences": ["x"], "fps": 0, "num_frames": 9}}`:   "fps that is not above 0",
		`{"a": {"timestamps": [[1, 2]], "sentences": ["x"], "fps": 30, "duration": 9.5}} `: "frames or seconds",
		strings.ReplaceAll(activityNet, "v_Yard", "v_HALL"):                                "lasts both 10 and 5 s",
	} {
		_, err := parse([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
	for text, want := range map[string]string{
		"name,size\na,1": "columns id and length", "id,length\na": "line 2: it has too few", "id;length\na;1,5": `line 2: the video "a" needs a length`,
		`[{"duration": 1}]`: "entry 1 has no vid",
	} {
		assert.ErrorContains(t, Durations{}.parse([]byte(text)), want, text)
	}
}

func TestLinesComeBackAsTheyWereWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		video := rapid.StringMatching(`[\w-]{1,5}( \d)?`).Draw(t, "video")
		start, end := rapid.Float64Range(-9, 1e5).Draw(t, "start"), rapid.Float64Range(-9, 1e5).Draw(t, "end")
		sentence := rapid.StringMatching(`[a-zé][a-z#,"{]{0,9}( [0-9]+)?`).Draw(t, "sentence")
		a, err := parse(fmt.Appendf(nil, "%s %v %v##%s", video, start, end, sentence))
		require.NoError(t, err)
		q := a.Queries[0]
		assert.Equal(t, []any{video, start, end, sentence}, []any{q.Video, q.Start, q.End, q.Sentence})
	})
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{cleanLines, activityNet, tacos, "id,length\na,1\n", `[{"vid":"a","duration":1}]`} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		durations := Durations{}
		_ = durations.parse(data)
		for _, seconds := range durations {
			require.True(t, seconds > 0 && seconds <= maxSeconds)
		}
		a, _ := parse(data)
		var faults spanFaults
		for _, q := range faults.mend(Video{Duration: 10, Queries: a.Queries}) {
			require.True(t, 0 <= q.Start && q.Start < q.End && q.End <= 10 && q.Sentence != "")
		}
	})
}
