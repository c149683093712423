package clips

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/internal/testenv"
	"situ/internal/train/tsv"
)

// tree makes empty files, and those with a name and a content, in a new working folder.
func tree(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

func TestFolders(t *testing.T) {
	tree(t, "d/Shake_Hands/a.mp4", "d/Shake_Hands/day/b.MOV", "d/Shake_Hands/notes.txt", "d/none/c.avi", "d/.git/x.mp4", "d/README",
		"groups.tsv=file\tsource_video_group\nShake_Hands/a.mp4\tone\nd/Shake_Hands/day/b.MOV\tone\nnone/c.avi\ttwo\n")
	s, err := Read("d", Options{Groups: "groups.tsv"})
	require.NoError(t, err)
	assert.Equal(t, Set{Clips: []Clip{
		{Path: "d/Shake_Hands/a.mp4", Label: "shake hands", Group: "one"},
		{Path: "d/Shake_Hands/day/b.MOV", Label: "shake hands", Group: "one"},
		{Path: "d/none/c.avi", Label: None, Group: "two"},
	}}, s)
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const plain = "file\tlabel\tgroup\na.mp4\thug\tg\nb c.mp4\tsit down\t\n"
	var utf16 strings.Builder
	for _, r := range plain {
		utf16.WriteString(string(r) + "\x00")
	}
	for name, text := range map[string]string{
		"plain":   plain,
		"windows": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"mac":     strings.ReplaceAll(plain, "\n", "\r"),
		"excel":   "\xff\xfe" + utf16.String(),
		"loose":   "\nLabel \tnote\t File\tGroup\t\n Hug\t6\" tall\t\"a.mp4\"\tg\n\t\t\nsit_down\t\tb c.mp4",
	} {
		tree(t, "a.mp4", "t.tsv="+text)
		s, err := Read("t.tsv", Options{})
		require.NoError(t, err, name)
		assert.Equal(t, []Clip{{Path: "a.mp4", Label: "hug", Group: "g"}, {Path: "b c.mp4", Label: "sit down"}}, s.Clips, name)
	}
}

func TestFaults(t *testing.T) {
	const timed = "file\tstart_s\tend_s\taccept\n"
	for text, want := range map[string]string{
		"":                                  "t.tsv: lists no clips",
		"file,label\na.mp4,hug":             "t.tsv:1: the first line must name the columns, with tabs",
		"file\tlabel\tverb\n":               `t.tsv:1: two columns mean "label"`,
		"file\tlabel\n\na.mp4\n":            `t.tsv:3: expected a verb in the column "label"`,
		"file\tlabel\n\thug\n":              "t.tsv:2: expected a file",
		"file\tlabel\na.mp4\ta\na.mp4\tb":   `t.tsv:3: this clip is already labelled "a"`,
		"file\tlabel\na.mp4\t\"a\nb.mp4\tb": "t.tsv:2: a quotation mark is not closed",
		"file\tlabel\nz.mp4\ta":             "none of its clips exists, such as z.mp4",
		timed + "a.mp4\t1,5\t4\twalk":       `t.tsv:2: expected seconds`,
		timed + "a.mp4\t4\t4\twalk":         `t.tsv:2: expected seconds`,
		timed + "a.mp4\t0\tInf\twalk":       `t.tsv:2: expected seconds`,
		timed + "a.mp4\t0\t4\twalk|":        `t.tsv:2: expected verbs`,
	} {
		tree(t, "a.mp4", "t.tsv="+text)
		_, err := Read("t.tsv", Options{})
		assert.ErrorContains(t, err, want, text)
	}
	tree(t, "flat/a.mp4", "hollow/hug/notes.txt", "d/hug/a.mp4", "g.tsv=file\tgroup\nx.mp4\tx", "v.json=[{\"vbid_lst\": {}}]")
	for _, c := range []struct {
		path string
		o    Options
		want string
	}{
		{"flat", Options{}, "flat/a.mp4: is in no verb's folder"},
		{"hollow", Options{}, "hollow/hug: is a folder with no video"},
		{"d", Options{Groups: "g.tsv"}, "g.tsv: has no row for d/hug/a.mp4"},
		{"d", Options{Dataset: "x"}, "--dataset needs a table"},
		{"g.tsv", Options{Dataset: "x"}, `no row has "x"`},
		{"v.json", Options{}, "v.json: entry 0 needs vid_seg_int"},
	} {
		_, err := Read(c.path, c.o)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestRealTables(t *testing.T) {
	s, err := Read(testenv.Data(t, "actions", "labels.tsv"), Options{Dataset: "ut"})
	require.NoError(t, err)
	assert.Len(t, s.Clips, 72)
	s, err = Read(testenv.Data(t, "truth", "verbs.tsv"), Options{})
	require.NoError(t, err)
	assert.Equal(t, Timed, s.Form)
	require.Len(t, s.Clips, 50)
	for _, c := range s.Clips {
		assert.FileExists(t, c.Path)
	}
}

func TestVidSituVotes(t *testing.T) {
	votes := testenv.Data(t, "vidsitu", "vinfo_valid_lb.json")
	tree(t, "videos/v_VYQoxBs5N2A_seg_120_130.mp4", "other/x.mp4")
	s, err := Read(votes, Options{Folder: "videos"})
	require.NoError(t, err)
	require.Len(t, s.Clips, 1)
	assert.Equal(t, "VYQoxBs5N2A", s.Clips[0].Group)
	assert.Equal(t, "[grab.01 hold.01 observe.01 take.01 look.01 hold.01 grab.01 examine.01 hold.01 drive.01]", fmt.Sprint(s.Clips[0].Votes[4]))
	assert.Greater(t, s.Absent, 1000)
	_, err = Read(votes, Options{Folder: "other"})
	assert.ErrorContains(t, err, "has none of the annotated clips")
	_, err = Read(votes, Options{})
	assert.ErrorContains(t, err, "need --clips")
}

func FuzzTable(f *testing.F) {
	f.Add("file\tlabel\na\tb\n")
	f.Add("\xff\xfef\x00i\x00l\x00e\x00")
	f.Add("file\tstart_s\tend_s\taccept\n\"a\"\t0\t1e2\twalk|-\n")
	f.Fuzz(func(t *testing.T, text string) {
		var s Set
		line, _ := columns.Parse(text, func(r tsv.Row) error {
			var c Clip
			err := s.label(&c, r)
			if err == nil {
				require.True(t, c.Label != "" || c.Spans[0].Start < c.Spans[0].End && len(c.Spans[0].Accept) > 0)
			}
			return err
		})
		require.Positive(t, line)
	})
}
