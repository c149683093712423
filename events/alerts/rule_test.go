package alerts_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events/alerts"
)

var slips = map[string]string{
	`verb == "falls"`:                        `unknown verb "falls"; did you mean "fall"?`,
	`verb in ["sit", "lying"]`:               `did you mean "lie"?`,
	`verb == "wlak"`:                         `did you mean "walk"?`,
	`verb == "somersault"`:                   `expected one of appear, approach`,
	`class == "persons"`:                     `unknown class "persons"; did you mean "person"?`,
	`count("dogs") > 1`:                      `did you mean "dog"?`,
	`day == "wendsday"`:                      `did you mean "wednesday"?`,
	`fall`:                                   `did you mean verb == "fall"?`,
	`"person"`:                               `did you mean class == "person"?`,
	`verb == "fall" or "lie"`:                `did you mean verb == "lie"?`,
	`verb == fall`:                           `with a name in quotes`,
	`verb == 3`:                              `with a name in quotes`,
	`verb in []`:                             `with a name in quotes`,
	`zone > 3`:                               `with a name in quotes`,
	`verb = "fall"`:                          `at character 6 of the condition; compare with ==`,
	`verb == “fall”`:                         `use straight quotes`,
	`verb == "fall" AND people > 1`:          `in lower case`,
	`verb == "fall" then verb == "lie"`:      `keys of the rule`,
	`verb == "fall" and verb == "lie"`:       `never holds`,
	`not verb == "lie"`:                      `write verb != "fall"`,
	`Verb == "fall"`:                         `did you mean "verb"?`,
	`"yard" in zones`:                        `did you mean "zone"?`,
	`source == "hall"`:                       `the rule's key source`,
	`hour >= 22`:                             `between("22:00", "06:00")`,
	`between("22:00", "22:00")`:              `two different times`,
	`between(22:00, 06:00)`:                  `put times in quotes`,
	`between(22, 6)`:                         `two different times`,
	`between("25:00", "06:00")`:              `two different times`,
	`count() > 1`:                            `expected a class`,
	`count("dog", "a", "b") > 1`:             `expected a class`,
	`score > 80`:                             `between 0 and 1`,
	`people`:                                 `true or false`,
	`people and down`:                        `mismatched types int and bool`,
	`down or verb == "lie"`:                  `a rule of its own`,
	`people in 1..1000000000`:                `"in" is for a list of names`,
	`all(1..1000000000, true)`:               `unknown name all`,
	`repeat("a", 1000000000) == ""`:          `unknown function "repeat"`,
	`let a = 1; a > 0`:                       `only comparisons`,
	`verb[0] matches "(a*)*b"`:               `only comparisons`,
	strings.Repeat("down or ", 200) + "down": `maximum allowed nodes`,
}

func when(condition string) alerts.Spec {
	return alerts.Spec{File: "situ.yaml", Name: "mine", Steps: []alerts.Step{{Line: 7, When: condition}}}
}

func TestSlipsAreRefusedWithTheirCure(t *testing.T) {
	for condition, want := range slips {
		_, err := compile(t, when(condition))
		if assert.ErrorContains(t, err, want, condition) {
			assert.Regexp(t, `^situ.yaml:7: alert "mine": .*$`, err.Error())
		}
	}
}

func TestOneConditionInManySpellings(t *testing.T) {
	for _, condition := range []string{
		`verb=='Fall'&&zone==' yard '`, `"fall" == verb and "YARD" in zone`, `verb not in ["lie", "sit"] and !(zone != "yard")`,
		"verb in [\"fall\", \"run\"]\r\n\tand 0 < count(\"Person\", \"yard\") < 2 and between(\"9:30\", \"24:00\")",
	} {
		r, err := compile(t, alerts.Spec{Steps: when(condition).Steps, TimeZone: evening.Location()})
		require.NoError(t, err)
		assert.Equal(t, []int{6}, seconds(play(script("fall@1 sit@2 fall@2"), r)), condition)
	}
}

func TestSourcesAndZones(t *testing.T) {
	spec := when(`zone == "yard" or count("car", "Drive") > 0`)
	spec.Sources = []string{"hall"}
	r, err := compile(t, spec)
	require.NoError(t, err)
	for source, want := range map[string]bool{"hall": true, "hall/a.mp4": true, "hall2": false, "a/hall": false} {
		assert.Equal(t, want, r.Covers(source), source)
	}
	assert.NoError(t, r.CheckZones([]string{"Yard", "drive"}))
	assert.EqualError(t, r.CheckZones([]string{"yard", "driveway"}), `unknown zone "drive"; did you mean "driveway"?`)
}

// FuzzCompile checks that what compiles also runs.
func FuzzCompile(f *testing.F) {
	for condition := range slips {
		f.Add(condition)
	}
	f.Add(`verb in ["fall"] and not (zone == "a") or count("dog", "a") + people > 1.5 and between("1:00", "2:00") and day != "sun"`)
	records := script("fall@2+.2:dog - offline:9 lie")
	f.Fuzz(func(t *testing.T, condition string) {
		if r, err := compile(t, when(condition)); err == nil {
			assert.LessOrEqual(t, len(play(records, r)), len(records))
		}
	})
}
