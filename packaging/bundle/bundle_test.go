package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSubstitutingMovesNoString(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.StringMatching(`(/long/one|/lib|:|x){0,5}`)).Draw(t, "texts")
		data := []byte(strings.Join(texts, "\x00") + "\x00")
		substitute(data, "/long/one", "/usr")
		for _, text := range texts {
			require.Equal(t, strings.ReplaceAll(text, "/long/one", "/usr"), string(bytes.TrimRight(data[:len(text)+1], "\x00")))
			require.Zero(t, data[len(text)])
			data = data[len(text)+1:]
		}
	})
}

func TestOnlyWhatMayBePassedOnIs(t *testing.T) {
	for licence, want := range map[string]string{
		"MIT": "MIT", "GPL-2.0-only OR FTL": "FTL", "LGPL-2.1-only or MPL-1.1": "LGPL-2.1-only", "IJG AND Zlib": "IJG AND Zlib",
		"": "", "GPL-2.0-or-later": "", "GPL-3.0-only": "", "MIT AND AGPL-3.0": "", "(MIT OR ISC OR Zlib) AND GPL-2.0-only": "",
	} {
		terms, err := component{licence: licence, source: "somewhere", texts: []string{"COPYING"}}.terms()
		assert.Equal(t, want, terms, licence)
		assert.Equal(t, want == "", err != nil, licence)
	}
	_, err := component{licence: "MIT"}.terms()
	assert.ErrorContains(t, err, "no licence's text")
	_, err = component{licence: "LGPL-2.1-only", texts: []string{"COPYING"}}.terms()
	assert.ErrorContains(t, err, `source at ""`)
}
