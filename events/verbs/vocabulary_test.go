package verbs

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/events/cues"
	"situ/internal/testenv"
)

func load(t testing.TB, text string) (*Vocabulary, error) {
	path := filepath.Join(t.TempDir(), "verbs.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return Load(path)
}

func mustLoad(t *testing.T, text string) *Vocabulary {
	v, err := load(t, text)
	require.NoError(t, err)
	return v
}

func TestBuiltInVerbsNameOnlyEachOther(t *testing.T) {
	v, err := Load("")
	require.NoError(t, err)
	for _, verb := range v.Verbs {
		assert.False(t, verb.Own)
		for _, way := range verb.When {
			for _, c := range way {
				if name, ok := strings.CutPrefix(c.Cue, Since); ok {
					assert.NotNil(t, find(v.Verbs, name), "%s: %s", verb.Name, c.Cue)
				}
				if names, ok := strings.CutPrefix(c.Cue, LooksLike); ok {
					for name := range strings.SplitSeq(names, " or ") {
						other := find(v.Verbs, name)
						assert.True(t, other != nil && other.HasLooks(), "%s: %s", verb.Name, name)
					}
				}
			}
		}
	}
}

func TestExamplesLoad(t *testing.T) {
	paths, err := filepath.Glob(testenv.Root(t, "examples", "*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		_, err := Load(path)
		assert.NoError(t, err)
	}
}

func TestADescriptionIsEnough(t *testing.T) {
	plain, err := Load("")
	require.NoError(t, err)
	v := mustLoad(t, "verbs:\n- {verb: tidy up, describe: a person tidying a room}")
	verb := v.Verbs[0]
	assert.Len(t, v.Verbs, len(plain.Verbs)+1)
	assert.Equal(t, []any{"tidy_up.01", "tidies up", "Arg0", []string{"person"}, true}, []any{verb.Sense, verb.Says, verb.Subject.Role, verb.Actors, verb.Own})
	assert.Greater(t, Strength(verb.When, cues.Values{Looks: 0.7}.Get), 0.5)
	assert.Less(t, Strength(verb.When, cues.Values{Looks: 0.3}.Get), 0.5)
	assert.NotEqual(t, plain.ID(), v.ID())
	assert.Equal(t, v.ID(), mustLoad(t, "# The same.\nverbs:\n- {describe: [a person tidying a room], verb: tidy up}").ID())
}

func TestAReplacementKeepsTheFrame(t *testing.T) {
	plain, err := Load("")
	require.NoError(t, err)
	v := mustLoad(t, `verbs:
- {verb: Fall, describe: a person collapsing, with: {class: dog}}
- {verb: shake hands, describe: a handshake, with: {class: person}}`)
	assert.Len(t, v.Verbs, len(plain.Verbs))
	assert.Equal(t, find(plain.Verbs, "fall").Subject, v.Verbs[0].Subject)
	assert.Equal(t, "Arg2", v.Verbs[0].Partner.Role.Role, "the one who falls is Arg1")
	assert.Equal(t, "with", v.Verbs[1].Partner.Preposition)
}

func TestOnlyAndSensesOfOneName(t *testing.T) {
	v := mustLoad(t, `verbs:
- {verb: look, sense: look.01, describe: a}
- {verb: look, sense: look.02, describe: b, trust: 0.6}
only: true`)
	require.Len(t, v.Verbs, 2)
	assert.NotEqual(t, v.Verbs[0].Key, v.Verbs[1].Key)
	assert.Equal(t, []float64{onlyTrust, 0.6}, []float64{v.Verbs[0].Trust, v.Verbs[1].Trust})
}

func TestSignsFollowWords(t *testing.T) {
	v := mustLoad(t, `verbs:
- {verb: kick the door, describe: a burglar at a door}
- {verb: punt, describe: [a player kicking a ball, a punt]}
- {verb: unload, describe: [a huge pickup on a runway, a worker with a kickstand]}
- {verb: score, describe: [a player kicking a ball, a goal, a cheer]}`)
	for i, count := range []int{1, 1, 0, 0} {
		assert.Len(t, v.Verbs[i].Signs, count, v.Verbs[i].Name)
	}
	kick := v.Verbs[0].Signs[0]
	assert.Greater(t, kick.Agreement(cues.Values{"foot_up": 0.8}), 0.9)
	assert.Less(t, kick.Agreement(cues.Values{"foot_up": 0}), -0.9)
	assert.Zero(t, kick.Agreement(nil), "unseen feet say nothing")
}

var faults = map[string]string{
	"":                                     `: has no verbs`,
	"only: true\nordinary: a":              `: has no verbs`,
	"format: 2":                            `:1: format: this version of situ reads format 1`,
	"verbs:\n- verb: mop":                  `:2: verbs: "mop" needs "describe:"`,
	"verbs:\n- describe: a":                `:2: verbs: expected "verb:"`,
	"verbs:\n- verb: '_'":                  `:2: verbs.verb: expected a verb with letters`,
	"verbs:\n  mop: a":                     `:2: verbs: expected a list`,
	"verbs: [":                             `not valid YAML`,
	"verb: mop":                            `:1: unknown key "verb"; did you mean "verbs"?`,
	"scenes:\n- name: x":                   `:2: scenes: expected a name`,
	mop + "sense: mop":                     `:4: verbs.sense: expected a PropBank sense`,
	mop + "actor: unicorn":                 `:4: verbs.actor: expected one of`,
	mop + "trust: 2":                       `:4: verbs.trust: expected a number from 0 to 1`,
	mop + "trust: .nan":                    `:4: verbs.trust: expected a number`,
	mop + "subject: Arg9":                  `:4: verbs.subject: expected Arg0 to Arg5`,
	mop + "when: {speed: fast}":            `:4: verbs.when.speed: expected a range`,
	mop + "when: {speed: 2 to 1}":          `:4: verbs.when.speed: expected a range`,
	mop + "when: {}":                       `:4: verbs.when: expected conditions`,
	mop + "when:\n    sped: over 1":        `:5: verbs.when: unknown key "sped"; did you mean "speed"?`,
	mop + "\n- {verb: mop, describe: b}":   `:5: verbs: "mop" is already in this file`,
	mop + "with: {role: Arg0, class: dog}": `:2: verbs: "mop" gives Arg0 to both`,
	mop + "learnt: {weights: '?'}":         `:4: verbs.learnt.weights: is damaged`,
	mop + "learnt: {weights: AADAfw==}":    `:4: verbs.learnt.weights: is damaged`,
	mop + "learnt: {floor: 0.5}":           `:4: verbs.learnt: is damaged`,
	mop + "learnt: {weights: AACAPw==, centre: AACAPw==}": `: "mop" was not learnt with this file's`,
	mop + "\ntaught: {none: AACAPw==}":                    `: taught.none is damaged`,
	mop + "\ntaught: {landmarks: [AACAPw==]}":             `: taught.landmarks is damaged`,
	"verbs:\n- {verb: mop, when: {looks: over 0.5}}":      `:2: verbs: "mop" needs "describe:"`,
}

const mop = "verbs:\n- verb: mop\n  describe: a\n  "

func TestFaultsNameTheirLine(t *testing.T) {
	for text, want := range faults {
		_, err := load(t, text)
		if assert.ErrorContains(t, err, want, text) {
			assert.Contains(t, err.Error(), "verbs.yaml:")
			assert.NotContains(t, err.Error(), "\n")
		}
	}
}

func TestStrengthIsAHalfAtABound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bound, step := rapid.Float64Range(-5, 5).Draw(t, "bound"), rapid.Float64Range(0.001, 1).Draw(t, "step")
		way := []Conditions{{{Cue: "x", Low: bound, High: math.Inf(1), Doubt: 0.1}}}
		assert.InDelta(t, 0.5, Strength(way, cues.Values{"x": bound}.Get), 1e-9)
		assert.Greater(t, Strength(way, cues.Values{"x": bound + step}.Get), 0.5)
		assert.Less(t, Strength(way, cues.Values{"x": bound - step}.Get), 0.5)
		assert.Zero(t, Strength(way, cues.Values{}.Get))
	})
}

func FuzzLoad(f *testing.F) {
	for text := range faults {
		f.Add(text)
	}
	f.Add(mop + "with: {class: [dog, person], when: [{gap: under 1}]}\n  needs: {since walk: over 1}\nonly: true")
	f.Fuzz(func(t *testing.T, text string) {
		v, err := load(t, text)
		if err != nil {
			return
		}
		require.NotEmpty(t, v.Verbs)
		for _, verb := range v.Verbs {
			require.True(t, IsSense(verb.Sense), verb.Sense)
			require.NotEmpty(t, verb.When)
			require.NotEmpty(t, verb.Says)
			require.True(t, 0 <= verb.Trust && verb.Trust <= 1)
			require.NotEqual(t, verb.Subject.Role, verb.Partner.Role.Role)
		}
	})
}

func TestBoatsBelongOnlyInTheScenesThatHaveThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "verbs.yaml")
	require.NoError(t, os.WriteFile(path, []byte("scenes: [{name: harbour, says: in a harbour, has: boat}]"), 0o600))
	v, err := Load(path)
	require.NoError(t, err)
	var afloat []string
	for _, scene := range v.Scenes {
		if assert.False(t, v.Misplaced("car", &scene)); !v.Misplaced("boat", &scene) {
			afloat = append(afloat, scene.Name)
		}
	}
	assert.Equal(t, []string{"beach", "water", "harbour"}, afloat)
	assert.True(t, v.Misplaced("boat", nil))
}
