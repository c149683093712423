package lineup_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/config"
	"situ/daemon/lineup"
	"situ/sinks/store"
)

func zones(name string) []config.Zone {
	return []config.Zone{{Name: name, Corners: [][2]float64{{0, 0}, {1, 0}, {0, 1}}}}
}

func open(t testing.TB, data string, allowed config.API, endless bool, configured ...config.Source) *lineup.Lineup {
	db, err := store.Open(data)
	require.NoError(t, err)
	l := lineup.New(db, endless)
	t.Cleanup(func() { l.Close(); db.Close() })
	require.NoError(t, l.Configure(t.Context(), configured, allowed))
	return l
}

func TestChangesOutlastAReloadAndARestart(t *testing.T) {
	data, allowed := t.TempDir(), config.Default().API
	hall := config.Source{Name: "hall", URI: "rtsp://camera.example/hall", Zones: zones("filed")}
	yard := config.Source{Name: "yard", URI: "rtsp://camera.example/yard", Login: config.Login{Username: "a", Password: "b"}}
	l := open(t, data, allowed, true, hall)
	require.NoError(t, l.Add(t.Context(), yard))
	require.NoError(t, l.Change(t.Context(), "hall", lineup.Change{Paused: new(true), Pictures: new(false), Zones: zones("drawn")}))
	assert.Len(t, l.Changed(), 1)
	amended := config.Source{Name: "hall", URI: hall.URI, Zones: zones("drawn"), Paused: true, NoPictures: true}
	require.True(t, l.Entries()[1].Added())
	yard.Private, yard.Edition = true, l.Entries()[1].Edition
	want := []lineup.Entry{{Source: amended}, {Source: yard}}
	require.NoError(t, l.Configure(t.Context(), []config.Source{hall}, allowed))
	assert.Equal(t, want, l.Entries())

	second, finite := open(t, data, allowed, true, hall), open(t, data, allowed, false, hall)
	assert.Equal(t, want[:1], second.Entries(), "only one job runs the added sources")
	assert.ErrorContains(t, second.Remove(t.Context(), "yard"), "another situ run")
	assert.Equal(t, []lineup.Entry{{Source: config.Source{Name: "hall", URI: hall.URI, Zones: hall.Zones, NoPictures: true}}}, finite.Entries())
	assert.ErrorContains(t, finite.Add(t.Context(), yard), "ends with its files")

	l.Close()
	l = open(t, data, allowed, true, hall)
	assert.Equal(t, want, l.Entries())
	assert.ErrorIs(t, l.Add(t.Context(), hall), lineup.ErrConflict)
	assert.ErrorIs(t, l.Remove(t.Context(), "hall"), lineup.ErrConflict)
	assert.ErrorIs(t, l.Change(t.Context(), "roof", lineup.Change{}), lineup.ErrUnknown)
	require.NoError(t, l.Change(t.Context(), "hall", lineup.Change{Zones: []config.Zone{}}))
	assert.Empty(t, l.Entries()[0].Zones)

	// The file's later edits win, and so does its word on pictures.
	hall.Zones, hall.NoPictures = zones("edited"), true
	require.NoError(t, l.Configure(t.Context(), []config.Source{hall, {Name: "yard", URI: "rtsp://other.example/"}}, allowed))
	assert.Equal(t, zones("edited"), l.Entries()[0].Zones)
	assert.Equal(t, []lineup.Entry{{Source: config.Source{Name: "yard", URI: "rtsp://other.example/"}}}, l.Entries()[1:])
	assert.ErrorIs(t, l.Change(t.Context(), "hall", lineup.Change{Pictures: new(true)}), lineup.ErrConflict)

	l.Close()
	l = open(t, data, config.API{}, true)
	require.ErrorIs(t, l.Entries()[0].Refused, lineup.ErrForbidden, "its protocol is no longer allowed")
	require.NoError(t, l.Change(t.Context(), "yard", lineup.Change{Pictures: new(false)}))
	require.NoError(t, l.Remove(t.Context(), "yard"))
	assert.Empty(t, l.Entries())
	assert.True(t, l.Hides("yard", yard.URI), "removing a source does not uncover its pictures")
}

func TestAFoldersPicturesAreOffForItsFilesAlone(t *testing.T) {
	l := open(t, t.TempDir(), config.API{}, false, config.Source{URI: "/srv/private/", NoPictures: true})
	assert.True(t, l.Hides("day/a.mp4", "/srv/private/day/a.mp4"))
	assert.False(t, l.Hides("a.mp4", "/srv/private-not/a.mp4"))
	assert.False(t, l.Hides("hall", "rtsp://camera.example/srv/private/a"))
}

// tree makes an allowed folder with links that lead out of it.
func tree(t testing.TB) (root string, allowed config.API) {
	root, allowed = t.TempDir(), config.Default().API
	for _, name := range []string{"in/day/a.mp4", "in-not/a.mp4", "out/a.mp4"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), nil, 0o600))
	}
	for link, target := range map[string]string{"in/near.mp4": "day/a.mp4", "in/far.mp4": "../out/a.mp4", "in/door": "../out"} {
		require.NoError(t, os.Symlink(target, filepath.Join(root, link)))
	}
	require.NoError(t, syscall.Mkfifo(root+"/in/pipe", 0o600))
	allowed.Folders = []string{root + "/in"}
	return root, allowed
}

func TestOnlyWhatIsAllowedIsAdded(t *testing.T) {
	root, allowed := tree(t)
	t.Chdir(root)
	require.NoError(t, os.MkdirAll("rtsp:/out", 0o700))
	l := open(t, t.TempDir(), allowed, true)
	for uri, want := range map[string]error{
		"RTSP://u:QZ7@camera.example/a": nil, "https://camera.example/$HOME": nil, "ROOT/in/day/a.mp4": nil, "ROOT/in/near.mp4": nil, "ROOT/in/day/": nil,
		"ROOT/out/a.mp4": lineup.ErrForbidden, "ROOT/out/absent.mp4": lineup.ErrForbidden, "ROOT/in-not/a.mp4": lineup.ErrForbidden, "ROOT": lineup.ErrForbidden,
		"ROOT/in/../out/a.mp4": lineup.ErrForbidden, "ROOT/in/far.mp4": lineup.ErrForbidden, "ROOT/in/door": lineup.ErrForbidden,
		"ROOT/in/door/../in-not/a.mp4": lineup.ErrForbidden, "file://ROOT/in/day/a.mp4": lineup.ErrForbidden,
		"udp://u:QZ7@camera.example:1": lineup.ErrForbidden, "concat:http://camera.example/a|ROOT/out/a.mp4": lineup.ErrForbidden,
		"crypto+http://camera.example/a": lineup.ErrForbidden,
		"ROOT/in/pipe":                   lineup.ErrInvalid, "ROOT/in/absent.mp4": lineup.ErrInvalid, "in/day/a.mp4": lineup.ErrInvalid, "~/a.mp4": lineup.ErrInvalid,
		"-": lineup.ErrInvalid, "": lineup.ErrInvalid, "rtsp:///a": lineup.ErrInvalid, "rtsp://out": lineup.ErrInvalid, "rtsp:/u:QZ7@camera.example": lineup.ErrInvalid,
		"http://camera.example/a\r\nHost: b": lineup.ErrInvalid,
	} {
		err := l.Add(t.Context(), config.Source{Name: "a", URI: strings.ReplaceAll(uri, "ROOT", root)})
		if assert.ErrorIs(t, err, want, uri); err != nil {
			assert.NotContains(t, err.Error(), "QZ7")
			continue
		}
		assert.Equal(t, strings.HasSuffix(uri, "/"), l.Entries()[0].Watch, uri)
		require.NoError(t, l.Remove(t.Context(), "a"))
	}

	require.NoError(t, l.Add(t.Context(), config.Source{Name: "a", URI: root + "/in/near.mp4"}))
	require.NoError(t, lineup.Confined(l.Entries()[0].Source))
	require.NoError(t, os.Rename(root+"/in/far.mp4", root+"/in/near.mp4"))
	assert.ErrorIs(t, lineup.Confined(l.Entries()[0].Source), lineup.ErrForbidden, "a link that has changed since")
}

func FuzzNoPathLeadsOut(f *testing.F) {
	root, allowed := tree(f)
	l := open(f, f.TempDir(), allowed, true)
	outside, err := os.Stat(root + "/out/a.mp4")
	require.NoError(f, err)
	for _, seed := range []string{"day/a.mp4", "door/a.mp4", "day/../far.mp4", "door/../out/a.mp4", "day//./../../out/a.mp4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		if path := root + "/in/" + rest; l.Add(t.Context(), config.Source{Name: "a", URI: path}) == nil {
			info, err := os.Stat(path)
			require.NoError(t, err)
			require.False(t, os.SameFile(info, outside))
			require.NoError(t, l.Remove(t.Context(), "a"))
		}
	})
}
