package ssr_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/events"
	"situ/events/ssr"
	"situ/features"
	"situ/features/detr"
	"situ/features/picture"
)

// story joins each account's first verb.
func story(accounts []ssr.Account) string {
	var words []string
	for _, a := range accounts {
		if words = append(words, "-"); len(a.SSRs) > 0 {
			words[len(words)-1] = a.SSRs[0].Verb
		}
	}
	return strings.Join(words, " ")
}

// idsByText lists the ids that each description was given.
func idsByText(accounts []ssr.Account) map[string]map[string]bool {
	ids := map[string]map[string]bool{}
	for _, a := range accounts {
		for _, e := range a.Entities {
			if ids[e.Text] == nil {
				ids[e.Text] = map[string]bool{}
			}
			ids[e.Text][e.ID] = true
		}
	}
	return ids
}

func TestAWalkHasItsRoles(t *testing.T) {
	porch := ssr.Zone{Name: "porch", Corners: []picture.Point{{X: 0.5}, {X: 1}, {X: 1, Y: 1}, {X: 0.5, Y: 1}}}
	accounts := stage{players: []player{walker("red", 30, 35)}, zones: []ssr.Zone{porch}}.play(t, 2)

	assert.Empty(t, accounts[0].Entities[0].Zones)
	assert.Equal(t, []string{"porch"}, accounts[1].Entities[0].Zones)
	assert.Regexp(t, "^person in a red top walks to the right", accounts[1].Text)
	assert.Equal(t, "walk.01", accounts[1].SSRs[0].Sense)
	assert.Equal(t, []events.Role{
		{Role: "Arg0", Name: "walker", Text: "person in a red top", Entity: "e1"},
		{Role: "ADir", Text: "to the right"},
		{Role: "ALoc", Text: "porch"},
	}, accounts[1].SSRs[0].Roles[:3])
}

func TestSpeedIsInTheActorsOwnSize(t *testing.T) {
	assert.Equal(t, "run", story(stage{players: []player{walker("red", 20, 105)}}.play(t, 1)))
	car := player{class: "car", colour: "blue", at: func(time float64) picture.Box {
		return picture.Box{Left: 200, Top: 60, Right: 240, Bottom: 85}.Moved(picture.Point{X: -40 * time})
	}}
	accounts := stage{players: []player{car}}.play(t, 2)
	assert.Equal(t, "drive drive", story(accounts))
	assert.Regexp(t, "^blue car drives to the left", accounts[1].Text)
	assert.Equal(t, "Arg1", accounts[1].SSRs[0].Roles[0].Role)
}

// faller walks, falls at 4.3 s, and is not detected after that.
func faller() player {
	faller := walker("green", 40, 25)
	walk := faller.at
	faller.at = func(time float64) picture.Box {
		box, fallen := walk(min(time, 4.3)), min(max(time-4.3, 0)/0.7, 1)
		box.Top, box.Right = box.Top+48*fallen, box.Right+48*fallen
		return box
	}
	faller.missed = func(time float64) bool { return time > 4.5 }
	return faller
}

func TestAFallIsFollowedToTheFloorWithoutTheDetector(t *testing.T) {
	accounts := stage{players: []player{faller()}}.play(t, 12)

	assert.Equal(t, "walk walk fall"+strings.Repeat(" lie", 9), story(accounts))
	assert.Equal(t, events.Role{Role: "Arg1", Name: "thing falling", Text: "person in a green top", Entity: "e1"}, accounts[2].SSRs[0].Roles[0])
	assert.Equal(t, "e1", accounts[11].SSRs[0].Roles[0].Entity)
}

func TestGoingOutOfSightIsNoFall(t *testing.T) {
	for name, at := range map[string]func(float64) picture.Box{
		"at the side":   func(time float64) picture.Box { return standing(150 + 35*time) },
		"at the bottom": func(time float64) picture.Box { return standing(100).Moved(picture.Point{Y: 26 * time}) },
		"by a door": func(time float64) picture.Box {
			if time > 3.5 {
				return picture.Box{}
			}
			return standing(40 + 30*time)
		},
	} {
		told := story(stage{players: []player{{class: "person", colour: "red", at: at}}}.play(t, 5))
		assert.Regexp(t, `^walk \w+ (\w+|-) - -$`, told, name)
		assert.NotRegexp(t, "fall|lie", told, name)
	}
}

func TestWhatNeverMovesIsNoActor(t *testing.T) {
	poster := walker("red", 60, 0)
	parked := player{class: "car", colour: "blue", at: func(float64) picture.Box { return picture.Box{Left: 150, Top: 70, Right: 210, Bottom: 105} }}
	flicker := func(time float64) float64 { return []float64{1, 0.5, 1.3}[int(time)%3] }
	assert.Equal(t, "- - - -", story(stage{players: []player{poster, parked}, light: flicker}.play(t, 4)), "under changing light")

	pan := func(time float64) float64 { return math.Round(-12 * time) }
	assert.Equal(t, "- - -", story(stage{players: []player{parked}, pan: pan}.play(t, 3)), "under a pan")

	for _, a := range (stage{players: []player{poster, parked, walker("green", 10, 30)}}).play(t, 4) {
		require.Len(t, a.SSRs, 1, "behind a passer-by")
		assert.Regexp(t, "^person( in a green top)?$", a.SSRs[0].Roles[0].Text)
	}
}

func TestAPanDoesNotMakePeopleWalk(t *testing.T) {
	pan := func(time float64) float64 { return math.Round(-24 * time) }
	assert.Equal(t, "stand stand stand", story(stage{players: []player{walker("red", 220, 0)}, pan: pan}.play(t, 3)))
}

func TestCutsAndGapsEndTracks(t *testing.T) {
	s := stage{players: []player{walker("red", 20, 25)}, set: func(time float64) int { return min(int(time/2), 1) }}
	n := s.narrator(t)
	var ids []string
	for i := range 4 {
		if i == 3 {
			assert.Empty(t, describe(t, n, &features.Window{Start: 5, End: 6}).SSRs)
		}
		ids = append(ids, describe(t, n, s.window(i)).Entities[0].ID)
	}
	assert.Equal(t, []string{"e1", "e2", "e2", "e3"}, ids)
}

func TestAFrozenPictureKeepsItsActors(t *testing.T) {
	s := stage{players: []player{walker("red", 20, 25)}}
	n, w := s.narrator(t), s.window(0)
	describe(t, n, w)
	w.Start, w.End, w.Frames, w.Keys = 2, 4, w.Frames[7:], [4]int{}
	assert.Equal(t, "stand", story([]ssr.Account{describe(t, n, w)}))
}

func TestIDsSurviveCrossingsAndMisses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := walker("red", rapid.Float64Range(20, 50).Draw(t, "from"), rapid.Float64Range(18, 30).Draw(t, "speed"))
		b := walker("blue", rapid.Float64Range(205, 235).Draw(t, "other from"), -rapid.Float64Range(18, 30).Draw(t, "other speed"))
		miss := rapid.Float64Range(1.5, 5).Draw(t, "miss")
		b.missed = func(time float64) bool { return miss < time && time < miss+0.6 }
		accounts := stage{players: []player{a, b}}.play(t, 3)

		ids := idsByText(accounts)
		require.Len(t, ids, 2)
		require.Len(t, ids["person in a red top"], 1)
		require.Len(t, ids["person in a blue top"], 1)
		for _, e := range accounts[2].Entities {
			// A player who is hidden at the end was last seen a little earlier.
			want := map[string]player{"person in a red top": a, "person in a blue top": b}[e.Text].at(5.75).Centre().X
			require.InDelta(t, want, (e.Box[0]+e.Box[2])/2*bounds.Right, 32)
		}
	})
}

func TestAnyDetectionsGiveASoundAccount(t *testing.T) {
	s := stage{players: []player{walker("red", 20, 40)}}
	windows := []*features.Window{s.window(0), s.window(1), s.window(2)}
	edge := rapid.OneOf(rapid.Float64Range(0, 1), rapid.SampledFrom([]float64{0, 0.3, 0.6, 1}))
	rapid.Check(t, func(t *rapid.T) {
		n := s.narrator(t)
		for _, w := range windows {
			for _, key := range w.Keys {
				f := &w.Frames[key]
				f.Objects = rapid.SliceOfN(detections(edge), 0, 5).Draw(t, "objects")
			}
			describe(t, n, w)
		}
	})
}

func detections(edge *rapid.Generator[float64]) *rapid.Generator[detr.Detection] {
	corner := rapid.Custom(func(t *rapid.T) picture.Point {
		return picture.Point{X: edge.Draw(t, "x") * bounds.Right, Y: edge.Draw(t, "y") * bounds.Bottom}
	})
	return rapid.Custom(func(t *rapid.T) detr.Detection {
		return detr.Detection{
			Class: rapid.SampledFrom([]string{"person", "person", "car", "dog", "bottle", "chair", "bicycle"}).Draw(t, "class"),
			Score: rapid.SampledFrom([]float64{0.3, 0.85, 1}).Draw(t, "score"),
			Box:   picture.Around(corner.Draw(t, "a"), corner.Draw(t, "b")),
		}
	}).Filter(func(d detr.Detection) bool { return min(d.Box.Width(), d.Box.Height()) >= 1 })
}

func TestAtOneFrameASecondNobodyAtTheEdgeKeepsLeaving(t *testing.T) {
	s := stage{players: []player{{class: "person", colour: "red", at: func(time float64) picture.Box {
		return standing(200 + 12*math.Sin(time)).Moved(picture.Point{Y: 24})
	}}}}
	n := s.narrator(t)
	for i := range 5 {
		w := s.window(i)
		w.Frames, w.Keys = []features.Frame{s.frame(w.Start, true), s.frame(w.Start+1, true)}, [4]int{0, 0, 1, 1}
		assert.Zero(t, describe(t, n, w).Lead.Group[0]["departs"], "at %v", w.Start)
	}
}

func TestAnUndetectedBodyIsNotKeptForEver(t *testing.T) {
	s := stage{players: []player{faller()}}
	n, w := s.narrator(t), s.window(4)
	for i := range 4 {
		describe(t, n, s.window(i))
	}
	var told []ssr.Account
	for start := 8.0; start < 1000; start += 2 {
		w.Start, w.End, w.Keys, w.Frames = start, start+2, [4]int{}, []features.Frame{w.Frames[len(w.Frames)-1]}
		w.Frames[0].Time = start
		told = append(told, describe(t, n, w))
	}
	assert.Regexp(t, `^(lie ){440,450}(- )+-$`, story(told))
}

func TestADescriptionFollowsTheClass(t *testing.T) {
	first, later := walker("black", 20, 15), walker("black", 20, 15)
	first.class = "dog"
	n := stage{}.narrator(t)
	before := describe(t, n, stage{players: []player{first}}.window(0))
	assert.Equal(t, "black dog", before.Entities[0].Text)
	var after ssr.Account
	for i := 1; i < 5; i++ {
		after = describe(t, n, stage{players: []player{later}}.window(i))
	}
	assert.Equal(t, before.Entities[0].ID, after.Entities[0].ID)
	assert.Regexp(t, "^person", after.Text)
}
