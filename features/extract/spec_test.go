package extract

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParse(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for text, want := range map[string]string{
		"vgg16":                              "vgg16 fc7: frames at the video's rate, stride 8",
		"VGG16 : layer=FC6, rate= 3":         "vgg16 fc6: frames at 3 a second, stride 1",
		"c3d:rate=30,name=even":              "even fc6: clips of 16 frames at 30 a second, stride 8",
		"slowfast:stride=15":                 "slowfast pool: clips of 32 frames at 15 a second, stride 15",
		"xclip:stride=2":                     "xclip frame: frames at the video's rate, stride 2",
		"slowfast:weights=~/a,b.pkl,xclip":   "slowfast pool: 32 frames of each event /home/me/a,b.pkl|xclip event: 4 frames of each event",
		"xclip:weights=https://h.test/a?b=c": "xclip event: 4 frames of each event https://h.test/a?b=c",
	} {
		var got []string
		for _, s := range parse(t, text) {
			got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", s.Label, s.layer, s.sampling(), s.Weights)))
		}
		assert.Equal(t, want, strings.Join(got, "|"))
	}
}

func TestParseNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                              `there is no model ""`,
		"vgg16,resnet":                  `there is no model "resnet"`,
		"c3d:fc7":                       "c3d: its settings are",
		"c3d:layer=fc8":                 "c3d: layer must be fc6 or fc7",
		"c3d:stride=0":                  "stride must be a whole number",
		"c3d:stride=1.5":                "stride must be a whole number",
		"vgg16:rate=NaN":                "rate must be frames a second",
		"vgg16:rate=1000":               "to 240",
		"vgg16:name=../up":              "name must be",
		"xclip:layer=event,rate=1":      "need layer=frame",
		"c3d,c3d:layer=fc7":             "two models are called c3d",
		"c3d:weights=ftp://a:secret@h/": "http or https",
	} {
		_, err := Parse(text)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("c3d:layer=fc7,stride=16,weights=a,b,xclip:rate=2")
	f.Fuzz(func(t *testing.T, text string) {
		specs, err := Parse(text)
		require.True(t, err != nil || len(specs) > 0)
		for _, s := range specs {
			require.Contains(t, s.layers, s.layer)
			require.True(t, s.stride > 0 || s.eventStep > 0 && s.rate == 0)
		}
	})
}
