package alerts_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/events"
	"situ/events/alerts"
	"situ/internal/testenv"
	"situ/sinks"
)

const (
	falls        = `verb == "fall"`
	fallsAndLies = falls + ` | verb == "lie" for 10s`
)

// stories gives, for each rule and script, the seconds at which alerts are due.
var stories = map[string]map[string][]int{
	falls: {
		"walk fall lie*3":                    {4},
		"fall lie fall stay fall.2":          {2},
		"fall lie*100 fall":                  {2},
		"fall lie walk fall lie":             {2, 8},
		"fall lie lie+fall.2@2":              {2, 6},
		"fall lie - fall.2@2":                {2, 8},
		"fall lie walk.2@2 walk.2@1 fall.2":  {2, 10},
		"fall+fall.2@2 lie+lie.2@2":          {2},
		"fall lie offline:300 / fall":        {2, 306},
		"walk sit lie*20":                    nil,
		"fall lie restart:5 / fall lie":      {2},
		"fall lie paused:2 / fall lie":       {2, 8},
		"fall stand.2 stand.2+fall.3@2 walk": {2, 6},
	},
	fallsAndLies: {
		"fall lie*4":                                  nil,
		"fall lie*500":                                {12},
		"walk sit lie*20":                             nil,
		"fall lie*3 rise walk*3 lie*3":                nil,
		"fall walk*16 lie*9":                          nil,
		"fall crawl*8 lie*5":                          {28},
		"fall lie*2 sit lie*3":                        {14},
		"fall lie - - lie.2 lie.2":                    {12},
		"fall - stay.2 lie.2*5":                       {16},
		"sit fall+lie.2@0.4 lie.2@0.4*9":              {14},
		"sit+lie.2@0.4*9 fall+lie.2@0.4 lie.2@0.4*9":  nil,
		"fall stay+lie.2*5":                           {12},
		"fall+lie.2@2 walk+lie.2@2*9":                 nil,
		"fall+lie.2@2 lie.2@2*9":                      nil,
		"fall lie -*9":                                {12},
		"fall lie - walk.2@2 -*9":                     nil,
		"fall -*20":                                   nil,
		"fall lie*2 offline:20 / -*5":                 {32},
		"fall lie*2 offline:60*2 / -*5":               nil,
		"fall lie*2 offline:60*2 / lie.7*5":           {132},
		"fall lie*2 offline:60*16 / lie*9":            nil,
		"fall lie*2 restart:9 / walk@2+lie.2*3":       {21},
		"fall lie*5 -*99 lie.2*9 shed:4 lie.3*9":      {12},
		"fall lie*5 sit*20 lie*9":                     {12},
		"fall lie*5 rise fall lie*5":                  {12, 26},
		"fall lie*2 lie+fall.2@2 lie+lie.2@2*9":       {12, 18},
		"fall+fall.2 lie+lie.2 lie+sit.2 lie+lie.2*9": {12},
	},
	`verb == "lie" for 10s`: {
		"lie*5 sit*5 lie*9":       {10},
		"lie*5 walk*16 lie*5":     {10, 52},
		"lie*2 lie+lie.2*9":       {10},
		"lie*5 -*200 lie.2*9":     {10},
		"lie*2 -*20":              nil,
		"lie*2 -*5 lie":           {16},
		"lie*9 lie+lie.2@2*5":     {10, 28},
		"lie*4 walk*3 lie*4 walk": nil,
	},
	`zone == "yard" and between("21:00", "06:00")`: {
		"walk walk@1 walk@2*50":                {6},
		"walk@2 walk@1 walk@2 walk@1*3 walk@2": {2},
		"walk@2 -*16 walk.2@2":                 {2, 36},
		"walk@2 -*3 walk.2@2":                  {2},
		"sit@2 -*100 sit@2":                    {2},
		"sit@2 -*100 walk.2@2":                 {2, 204},
		"walk@2 walk@2+walk.2@1":               {2},
		".1@2:bench*9":                         nil,
		"offline:32398 / walk@2":               {32400},
		"offline:32400 / walk@2":               nil,
	},
	`day in ["Sun", "monday"] and class == "animal"`: {
		"move:dog":                          nil,
		"offline:10800 / walk move.2@1:dog": {10804},
	},
	`class == "car" and zone != "yard" for 6s`: {".1:car*3": {6}, ".1@2:car*9": nil, "drive:bus*9": nil},
	`zone != "yard" | zone == "yard" within 4s`: {
		"walk@1 walk@2":            {4},
		"walk@2*9":                 nil,
		"walk@1*30 - - walk@2":     {66},
		"walk@1 - - - walk@2":      nil,
		"walk@1+walk.2@2 walk.2@2": nil,
	},
	`verb == "sit" | verb == "rise" | verb == "run" within 4s`: {
		"sit rise run":                  {6},
		"rise sit run":                  nil,
		"sit rise sit walk*3 rise run":  {16},
		"sit rise sit walk*3 stand run": nil,
	},
	`down for 1m`: {
		"- offline:5 offline:55 offline:60*99":          {62},
		"offline:40 / -*3 offline:40":                   nil,
		"offline:40 / - offline:40":                     {82},
		"offline:60 restart:500 offline:60*2":           {60},
		"offline:60 / -*5 offline:60 / -*16 offline:60": {60, 222},
		"restart:600 shed:600 clock:99 paused:99":       nil,
		"disk:5 disk:55 disk:60":                        {60},
		"offline:40 paused:1 offline:40":                nil,
	},
	`people == 0 for 12h`: {
		"-*43200":                      {43200},
		"-*20000 walk -*20000":         nil,
		"-*21600 walk -*21600":         {43200, 86402},
		"-*20000 restart:999 / -*1600": {44199},
		"offline:50000":                nil,
	},
	`count("person", "yard") >= 2 for 6s`: {
		"walk@2+walk.2@2*2 walk@2 walk@2+walk.3@2*9": {8},
		"walk@2+walk.2@1*9":                          nil,
	},
	`people == 0 for 20s | class == "person"`: {"-*10 walk*30": {22}, "-*9 walk*9": nil, "-*10 walk*16 walk+walk.2@2": {22}},
	`verb == "leave" | people == 0 for 10s`:   {"leave -*99": {12}, "leave+sit.2@2 sit.2@2*30 -*9": nil},
}

func TestOneIncidentGivesOneAlert(t *testing.T) {
	for steps, scripts := range stories {
		for text, want := range scripts {
			assert.Equal(t, want, seconds(play(script(text), rule(t, steps))), "%s: %s", steps, text)
		}
	}
}

func TestWhatAnAlertSays(t *testing.T) {
	for _, c := range [][3]string{
		{fallsAndLies, "fall lie*5", "person falls down, then lies for 10 s"},
		{fallsAndLies, "fall lie -*5", "person falls down, then lies for 10 s (lost from sight, and not seen to get up)"},
		{falls, "fall+fall.2@2", "person falls down (and 1 more)"},
		{`zone == "YARD"`, "drive@2:car", "car is seen in Yard"},
		{`down for 1m`, "offline:60", "no video for 1 min"},
		{`people == 0 for 1h`, "-*1800", "nobody for 1 h"},
		{`people + count("bus", "yard") > 3`, "walk+walk.2+.3@2:bus+.4@2:bus", "2 people and 2 buses in yard"},
	} {
		all := play(script(c[1]), rule(t, c[0]))
		require.Len(t, all, 1, c)
		assert.Equal(t, c[2], all[0].Text)
		encoded, err := sinks.EncodeAlert(all[0])
		require.NoError(t, err)
		testenv.Validate(t, sinks.AlertsTopic, encoded)
	}

	ids := play(script("walk fall lie*30"), rule(t, falls+` | verb == "lie" for 1m`))[0].Events
	require.Len(t, ids, 17)
	assert.Equal(t, []string{"hall:r:1", "hall:r:2", "hall:r:16", "hall:r:31"}, []string{ids[0], ids[1], ids[15], ids[16]})
}

func TestOnlyTheActorHasTheVerb(t *testing.T) {
	r := script(".1:bicycle+.2")[0]
	r.SSRs = []events.SSR{{Verb: "ride", Score: 0.8, Roles: []events.Role{{Role: "Arg0", Entity: "e2"}, {Role: "Arg1", Entity: "e1"}, {Role: "ADir"}}}}
	for when, want := range map[string]int{
		`class == "person" and object == "vehicle" and score > 0.7`: 1, `class == "bicycle" and verb == "ride"`: 0, `verb == "ride" and score > 0.9`: 0,
	} {
		assert.Len(t, play([]events.Record{r}, rule(t, when)), want, when)
	}
}

func TestAnUndatedVideo(t *testing.T) {
	r, m := script("fall")[0], alerts.Matcher{}
	r.Time, r.TimeSource = events.Time{}, ""
	all := m.Add([]*alerts.Rule{rule(t, falls), rule(t, `not between("09:00", "17:00")`)}, r, evening)
	require.Len(t, all, 1)
	assert.Equal(t, evening, all[0].Time.Time)
}

func TestEditingARuleTellsNothingTwice(t *testing.T) {
	var m alerts.Matcher
	var all []events.Alert
	for i, r := range script("fall lie*20 rise fall lie*9") {
		edited := rule(t, []string{fallsAndLies, `verb in ["fall", "lie"]`, fallsAndLies}[min(i/8, 2)])
		edited.Name = "one name"
		all = append(all, m.Add([]*alerts.Rule{edited}, r, time.Time{})...)
	}
	assert.Equal(t, []int{12, 56}, seconds(all))
}

func TestAGapIsDueWhenARuleWouldFire(t *testing.T) {
	var m alerts.Matcher
	rules := []*alerts.Rule{rule(t, "down for 90s"), rule(t, "down for 20s"), rule(t, "people == 0 for 10s")}
	var waits []time.Duration
	for _, r := range script("- offline:5 offline:15 offline:60 offline:10") {
		m.Add(rules, r, time.Time{})
		wait, _ := m.Due(rules)
		waits = append(waits, wait/time.Second)
	}
	assert.Equal(t, []time.Duration{0, 15, 70, 10, 0}, waits)
}

// However the tracker stumbles, each fall that is followed by lying gives one alert, and nothing else gives any.
func TestFallsAreCountedThroughNoise(t *testing.T) {
	rules := []*alerts.Rule{rule(t, fallsAndLies)}
	rapid.Check(t, func(t *rapid.T) {
		id, want := 1, 0
		sleeper := rapid.SampledFrom([]string{"", "+lie.999@2"}).Draw(t, "sleeper")
		var words []string
		do := func(verb string, count int) {
			words = append(words, fmt.Sprintf("%s.%d%s*%d", verb, id, sleeper, count))
		}
		for range rapid.IntRange(1, 6).Draw(t, "scenes") {
			do("walk", rapid.IntRange(16, 30).Draw(t, "walk"))
			if rapid.Bool().Draw(t, "falls") {
				do("fall", 1)
				want++
			} else {
				do("sit", 1)
			}
			for range rapid.IntRange(5, 12).Draw(t, "lies") {
				switch noise := rapid.SampledFrom([]string{"", "lost", "id", "sit", "stay", "shed:2", "offline:20 /"}).Draw(t, "noise"); noise {
				case "":
				case "lost":
					words = append(words, strings.TrimPrefix(sleeper+"+.500@1:chair*2", "+"))
				case "id":
					id++
				case "sit", "stay":
					do(noise, 1)
				default:
					words, id = append(words, noise), id+1
				}
				do("lie", 1)
			}
		}
		require.Len(t, play(script(strings.Join(words, " ")), rules...), want, words)
	})
}

// A matcher that is saved and loaded, a trial on the stored records, and each rule alone, all give the same alerts.
func TestAlertsDependOnlyOnTheRecords(t *testing.T) {
	var rules []*alerts.Rule
	for steps := range stories {
		rules = append(rules, rule(t, steps))
	}
	actor := rapid.StringMatching(`(fall|lie|lie|walk|sit|rise|run|stay|leave)\.[1-3]@[0-2]`)
	word := rapid.OneOf(actor, rapid.StringMatching(`(lie|-)\*[1-9]|offline:[1-9]0 /|shed:2|(fall|lie)\.4@[0-2]\+(walk|lie)\.5@[0-2]`))
	rapid.Check(t, func(t *rapid.T) {
		records := script(strings.Join(rapid.SliceOfN(word, 5, 40).Draw(t, "script"), " "))
		want := play(records, rules...)
		var m alerts.Matcher
		var resumed, tried []events.Alert
		trial, crash := alerts.Trial{Rules: rules}, rapid.IntRange(0, len(records)).Draw(t, "crash")
		for i, r := range records {
			var loaded alerts.Matcher
			var saved bytes.Buffer
			if i == crash {
				require.NoError(t, gob.NewEncoder(&saved).Encode(m))
				require.NoError(t, gob.NewDecoder(&saved).Decode(&loaded))
			} else {
				require.NoError(t, json.NewEncoder(&saved).Encode(m))
				require.NoError(t, json.NewDecoder(&saved).Decode(&loaded))
			}
			m = loaded
			resumed, tried = append(resumed, m.Add(rules, r, time.Time{})...), append(tried, trial.Add(r, time.Time{})...)
		}
		require.Equal(t, want, resumed)
		require.Equal(t, want, tried)

		one := rapid.SampledFrom(rules).Draw(t, "rule")
		require.ElementsMatch(t, play(records, one), slices.DeleteFunc(slices.Clone(want), func(a events.Alert) bool { return a.Rule != one.Name }))
		ids := map[string]bool{}
		for _, a := range want {
			require.False(t, ids[a.ID])
			ids[a.ID] = true
		}
	})
}

func TestStateStaysSmallOnABusyStreet(t *testing.T) {
	var words []string
	for i := range 1000 {
		words = append(words, fmt.Sprintf("stand.%d@0+stand.%d@1+stand.%d@2", 3*(i/20)+1, 3*(i/20)+2, i+1000))
	}
	var m alerts.Matcher
	rules := []*alerts.Rule{rule(t, `class == "person"`), rule(t, `class == "person" for 1h`)}
	for _, r := range script(strings.Join(words, " ")) {
		m.Add(rules, r, time.Time{})
	}
	state, err := json.Marshal(m)
	require.NoError(t, err)
	assert.Less(t, len(state), 10_000)
}

// BenchmarkMatch times one event with five people, under ten rules, and the saving of the state.
func BenchmarkMatch(b *testing.B) {
	var rules []*alerts.Rule
	for _, steps := range slices.Sorted(maps.Keys(stories))[:10] {
		rules = append(rules, rule(b, steps))
	}
	var m alerts.Matcher
	r := script("walk+lie.2@1+sit.3@2+stand.4@2+walk.5@1")[0]
	for b.Loop() {
		m.Add(rules, r, time.Time{})
		_, _ = json.Marshal(m)
	}
}
