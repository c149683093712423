package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/config"
	"situ/internal/testenv"
	"situ/sinks/store"
)

// checkFile loads settings as situ run does. The folder clips lies beside them.
func checkFile(t *testing.T, text string) (config.Config, error) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "clips", "monday"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "situ.yaml"), []byte(text), 0o600))
	c, err := config.Load(filepath.Join(dir, "situ.yaml"))
	if err == nil {
		c.Data = dir
		err = CheckAlerts(c, nil)
	}
	return c, err
}

func TestARuleThatCannotFireIsRefused(t *testing.T) {
	const sources = `sources:
- {name: hall, uri: "rtsp://a/b", zones: [{name: Stairs, corners: [[0, 0], [0, 1], [1, 1]]}]}
- {name: garden, uri: "rtsp://a/c"}
- clips
alerts:
`
	for rule, want := range map[string]string{
		`- {name: a, source: [hall, monday], when: zone == "stairs"}`:                       "",
		`- {name: a, source: hal, when: down}` + "\nhttp: localhost:9464":                   "",
		`- {name: a, source: Hall, when: down}`:                                             `:6: alert "a": unknown source "Hall"; did you mean "hall"?`,
		`- {name: a, source: tuesday, when: down}`:                                          `unknown source "tuesday"; expected one of garden, hall`,
		`- {name: a, when: zone == "stair"}`:                                                `unknown zone "stair"; did you mean "stairs"?`,
		`- {name: a, source: garden, when: zone == "stairs"}`:                               `unknown zone "stairs"; there is none`,
		"- name: a\n  when: down\n  then:\n  - down\n  - when: verb == \"lies\"":            `:10: alert "a": unknown verb "lies"`,
		"- {name: a, when: down, notify: nurses}\nwebhooks: {name: nurse, url: 'http://a'}": `unknown webhook "nurses"; did you mean "nurse"?`,
		"- name: a\n  when: ! down":                                                         `:7: alerts.when: YAML drops a leading "!"`,
		"- name: a\n  when: !down":                                                          `:7: alerts.when: YAML drops a leading "!"`,
		"- name: a\n  when: verb == 'fall'\n  then: verb == 'lie'\n  for: 10s":              `:9: alerts.for: this times the first step`,
		`- {name: a, when: verb == "fall", for: 10s}`:                                       "a fall takes one event",
		`- {when: down}`: "expected a name, and a condition",
		`- {name: a, when: down, then: {for: 2s}}`:                            "alerts.then: expected a condition",
		`- {name: a, when: down, for: 60}`:                                    "with its unit",
		`- {name: a, when: down, time_zone: Berlin}`:                          "such as Europe/Berlin",
		"- {name: a, when: down}\n- {name: a, when: down}":                    ":7: alerts: another rule has that name",
		`- {name: a, when: down, then: [` + strings.Repeat("down,", 8) + `]}`: "at most 8 steps",
	} {
		if _, err := checkFile(t, sources+rule); want == "" {
			assert.NoError(t, err, rule)
		} else {
			assert.ErrorContains(t, err, want, rule)
		}
	}
}

func TestARuleMayNameASourceFromThePage(t *testing.T) {
	c, err := checkFile(t, "sources: [rtsp://a/b]\nalerts: {name: a, source: yard, when: down}")
	require.Error(t, err)
	db, err := store.Open(c.Data)
	require.NoError(t, err)
	defer db.Close()
	require.Error(t, CheckAlerts(c, nil))
	require.NoError(t, db.Amend(t.Context(), store.Amendment{Name: "yard", Value: []byte("{}")}))
	assert.NoError(t, CheckAlerts(c, nil))
}

func TestAWebhooksSecretsShowInNoError(t *testing.T) {
	const url = "https://me:hunter2@example.org/hunter2"
	for text, want := range map[string]string{
		"webhooks: htps" + url[5:]:                                   "starts with https://",
		"webhooks: " + url + "%zz":                                   "starts with https://",
		"webhooks: [" + url + ", " + url + "]":                       "a different name for each",
		"webhooks: {name: " + url + "}":                              "not a URL",
		"webhooks: {url: " + url + ", headers: {Bearer hunter2: a}}": "a header's name",
		"webhooks: {url: " + url + `, headers: {A: "hunter2\na"}}`:   "on one line",
		"webhooks: {url: " + url + `, headers: "A: hunter2"}`:        `"Name: value" lines`,
		"alerts: {name: a, when: " + url + "}":                       "not a URL",
		"alerts: {name: a, when: down, notify: " + url + "}":         "not a URL",
	} {
		_, err := checkFile(t, text)
		if assert.ErrorContains(t, err, want, text) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
	c, err := checkFile(t, "webhooks: {url: "+url+", headers: {A: hunter2}}")
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprintf("%+v", c), "hunter2")
}

func TestTheManualsRulesLoad(t *testing.T) {
	page, err := os.ReadFile(testenv.Root(t, "docs", "alerts.md"))
	require.NoError(t, err)
	t.Setenv("SLACK_URL", "https://hooks.slack.com/services/a")
	t.Setenv("NTFY_AUTHORIZATION", "Bearer a")
	var rules int
	var formats []string
	for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		c, err := checkFile(t, example[1])
		require.NoError(t, err)
		rules += len(c.Alerts.Rules)
		for _, hook := range c.Alerts.Webhooks {
			formats = append(formats, hook.Format)
		}
	}
	assert.Greater(t, rules, 5)
	assert.Equal(t, []string{"text", "slack", "text", "json"}, formats)
}
