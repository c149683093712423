package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/config"
	"situ/internal/testenv"
)

const sample = `sources:
  - clips/a.mp4
  - ~/b.mp4
  - /dev/video0
  - 2027-01-02T09:00.mp4
  - "-"
  - name: 007
    uri: rtsp://user:p%40ss@camera.example/a//b
    start_time: 2027-01-02 14:30:00+0530
    insecure: True
    pictures: false
    zones:
      - name: till
        corners: [[0, 0.5], [1, .5], [0.5, 1]]
data: ~/situ
cache: ../cache
device: CPU
precision: f32
models: &models /opt/models
verbs: *models
log_level: debug
http: 0.0.0.0:80
api: {token: 0123456789abcdef, protocols: RTSP, folders: [clips, /srv]}
kafka:
  brokers:
    - a:9092, b:9092
    - "[::1]:9093"
  flush_timeout: 2m
`

// load returns errors without the folder's name.
func load(t require.TestingT, dir, text string) (config.Config, error) {
	path := filepath.Join(dir, "situ.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	c, err := config.Load(path)
	if err != nil {
		err = errors.New(strings.ReplaceAll(err.Error(), dir+"/", ""))
	}
	return c, err
}

func TestEveryKey(t *testing.T) {
	t.Setenv("HOME", "/home/user")
	dir := t.TempDir()
	want := config.Config{
		Sources: []config.Source{
			{URI: dir + "/clips/a.mp4"}, {URI: "/home/user/b.mp4"}, {URI: "/dev/video0"}, {URI: dir + "/2027-01-02T09:00.mp4"}, {URI: "-"},
			{
				Name: "007", URI: "rtsp://user:p%40ss@camera.example/a//b", StartTime: time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC),
				Insecure: true, NoPictures: true, Zones: []config.Zone{{Name: "till", Corners: [][2]float64{{0, 0.5}, {1, 0.5}, {0.5, 1}}}},
			},
		},
		Data: "/home/user/situ", Cache: filepath.Dir(dir) + "/cache", Device: "cpu", Precision: "f32",
		Models: "/opt/models", Verbs: "/opt/models", LogLevel: "debug", HTTP: "0.0.0.0:80",
		API:   config.API{Token: "0123456789abcdef", Protocols: []string{"rtsp"}, Folders: []string{dir + "/clips", "/srv"}},
		Kafka: config.Default().Kafka, Cluster: config.Default().Cluster,
	}
	want.Kafka.Brokers, want.Kafka.FlushTimeout = []string{"a:9092", "b:9092", "[::1]:9093"}, 2*time.Minute
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), "---\n" + sample + "---\n"} {
		c, err := load(t, dir, text)
		require.NoError(t, err)
		assert.Equal(t, want, c)
		require.NoError(t, c.Validate())
	}
}

func TestSecretsComeFromAnywhereAndShowNowhere(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"unix": "QZ7 x\n", "notepad": "\ufeffQZ7 x\r\n", "powershell": "\xff\xfeQ\x00Z\x007\x00 \x00x\x00\r\x00\n\x00"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	t.Setenv("CREDENTIALS_DIRECTORY", dir)
	t.Setenv("SECRET", "QZ7 x")
	for _, secret := range []string{"QZ7 x", "{file: unix}", "{file: notepad}", "{file: powershell}", "{env: SECRET}", "{credential: unix}"} {
		c, err := load(t, dir, "sources: [{uri: 'rtsp://a', password: "+secret+"}]")
		require.NoError(t, err)
		assert.Equal(t, "QZ7 x", string(c.Sources[0].Password), secret)
		assert.NotContains(t, fmt.Sprintf("%+v", c), "QZ7")
	}
}

func TestRetentionUnits(t *testing.T) {
	c, err := load(t, t.TempDir(), "retention: {max_age: 1.5 D, max_size: 2 gib}")
	require.NoError(t, err)
	assert.Equal(t, config.Retention{MaxAge: 36 * time.Hour, MaxSize: 2 << 30}, c.Retention)
}

func TestALoginGoesOnlyToItsHosts(t *testing.T) {
	c, err := load(t, t.TempDir(), "cluster: {logins: [{hosts: ['10.0.7.*', '*.cameras.example'], username: a}]}")
	require.NoError(t, err)
	for host, given := range map[string]bool{
		"10.0.7.12": true, "Hall.cameras.example": true, "10.0.70.1": false, "10.0.7.other.example": false, "hall.cameras.example.other": false,
	} {
		assert.Equal(t, given, c.Cluster.LoginFor(host).Username != "", host)
	}
}

func TestDefaults(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "---\n", "sources:\nkafka:\n  brokers: []\ndevice:\n"} {
		c, err := load(t, t.TempDir(), text)
		require.NoError(t, err)
		assert.Equal(t, config.Default(), c)
	}
	t.Setenv("HOME", "/home/user")
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("XDG_DATA_HOME", "/data")
	assert.Equal(t, "/data/situ", config.Default().Data)
	t.Setenv("XDG_DATA_HOME", "relative")
	assert.Equal(t, "/home/user/.local/share/situ", config.Default().Data)
	assert.Equal(t, "/home/user/.cache/situ", config.Default().Cache)
	require.NoError(t, config.Default().Validate())
	t.Setenv("HOME", "")
	require.ErrorContains(t, config.Default().Validate(), "data: expected a folder")
}

func TestErrors(t *testing.T) {
	for _, c := range [][2]string{
		{"device: cpu\nsoruces: []", `2: unknown key "soruces"; did you mean "sources"?`},
		{"kafka:\n  broker: a:1", `2: kafka: unknown key "broker"; did you mean "brokers"?`},
		{"sources:\n- name: a\n  url: b", `3: sources: unknown key "url"; did you mean "uri"?`},
		{"sources: [{url: b}]", `1: sources: unknown key; did you mean "uri"?`},
		{"kafka:\n  acks: all", `2: kafka: unknown key "acks"; the nearest is "tls", of brokers, compression`},
		{"kafka:\n  sasl: {mechanism: plain, username: a}", "2: kafka.sasl: expected a mechanism, a username and a password"},
		{"kafka:\n  tls: {ca: situ.yaml}", "2: kafka.tls: ca: expected certificates in PEM"},
		{"kafka:\n  tls: {cert: situ.yaml}", "2: kafka.tls: expected cert and its key"},
		{"kafka:\n  topics: {live: situ.events}", "2: kafka.topics: expected a different name"},
		{"kafka:\n  topics: {live: a b}", "2: kafka.topics.live: expected at most 249"},
		{"kafka:\n  partitions: 0", "2: kafka.partitions: expected a whole number"},
		{"retention: {max_size: 50}", "1: retention.max_size: expected a size"},
		{"retention:\n  max_size: 1,5GB", "2: retention.max_size: expected a size"},
		{"retention: {max_age: 30}", "1: retention.max_age: expected a duration"},
		{"http: localhost", "1: http: expected a port, HOST:PORT or off"},
		{"api: {token: secret}", "1: api.token: expected 16 or more"},
		{"api: {protocols: [rtsp, file]}", "1: api.protocols: expected rtsp, "},
		{"sources: [{uri: a.mp4, password: b}]", "1: sources: expected a URL"},
		{"sources: [{uri: 'rtsp://a', watch: true}]", "1: sources: only a folder can be watched"},
		{"sources: [{uri: 'rtsp://a', password: {env: NOT_SET}}]", "1: sources.password.env: that variable is not set"},
		{"sources: [{uri: 'rtsp://a', password: {file: none}}]", "1: sources.password.file: cannot read that file: no such file"},
		{"sources: [{uri: 'rtsp://a', password: {}}]", "1: sources.password: expected one of file, env or credential"},
		{"cluster: {logins: [{hosts: 'a:554', username: b}]}", "1: cluster.logins.hosts: expected a host without its port"},
		{"device: cpu\n\ndevice: cuda", "3: device: already set on line 1"},
		{"device: gpu", "1: device: expected auto, cpu or cuda"},
		{"data: [a]", "1: data: expected a single value"},
		{`data: ""`, "1: data: expected a path"},
		{"models: https://models.example", "1: models: expected a path"},
		{"sources: a.mp4", "1: sources: expected a list"},
		{"sources:\n- a\n-\n", "3: sources: an item is empty"},
		{"sources:\n- name: a", "2: sources: expected a uri"},
		{"sources:\n- {name: a, uri: b}\n- c\n- {name: a, uri: d}", "4: sources: the name is already that of source 1"},
		{`sources: [{name: "a\e[2J", uri: b}]`, "1: sources: expected a name"},
		{"sources:\n- uri: a\n  start_time: 2027-01-02 09:00:00", "3: sources.start_time: expected a time with its zone"},
		{"sources:\n- uri: a\n  insecure: maybe", "3: sources.insecure: expected true or false"},
		{`sources: ["-", "-"]`, "1: sources: standard input can be read only once"},
		{"sources: &all [*all]", "1: sources: expected a single value"},
		{"kafka: a:9092", `1: kafka: expected "key: value" lines, with keys from brokers, compression`},
		{"kafka:\n  brokers:\n  - a:1\n  - b", "4: kafka.brokers: expected HOST:PORT"},
		{"kafka:\n  brokers: a:70000", "2: kafka.brokers: expected HOST:PORT"},
		{"kafka:\n  flush_timeout: 30", "2: kafka.flush_timeout: expected a duration above zero, with its unit"},
		{"kafka:\n  flush_timeout: -1s", "2: kafka.flush_timeout: expected a duration above zero"},
		{"device: cpu\n---\ndata: a", "3: expected one YAML document"},
		{"device: cpu\nsources:\n  - a\n  - b\n  data: c", "5: not valid YAML: did not find expected '-' indicator, while parsing a block collection from line 3"},
		{"```yaml", "1: not valid YAML: found character that cannot start any token (line 1 is a Markdown fence"},
		{"data: “/srv/a”", "1: data: the value is in curly quotes"},
		{"data: *missing", "1: not valid YAML: unknown anchor referenced"},
		{"kafka:\n\tbrokers: a:1", "2: not valid YAML"},
		{strings.Repeat("#\n", 1<<20), " the file may be at most 1 MiB"},
	} {
		_, err := load(t, t.TempDir(), c[0])
		assert.ErrorContains(t, err, "situ.yaml:"+c[1])
	}
	for text, cause := range map[string]string{
		"kafka:\n\tbrokers: a:1": "line 2 is indented with a tab", "device:\u00a0cpu\ndata: a": "line 1 has a no-break",
		"sources:\r\n\u00a0\u00a0- a": "line 2 has a no-break", "device: cpu\ndata: caf\xe9\n": "line 2 is not UTF-8",
	} {
		_, err := load(t, t.TempDir(), text)
		assert.ErrorContains(t, err, cause)
	}
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "missing.yaml")} {
		_, err := config.Load(path)
		assert.ErrorContains(t, err, path)
	}
}

func TestOnlyLoopbackGoesWithoutAToken(t *testing.T) {
	for address, listener := range map[string]string{
		"": "", "Off": "", "9464": "127.0.0.1:9464", "LocalHost:1": "LocalHost:1", "[::1]:1": "[::1]:1", "127.0.0.2:1": "127.0.0.2:1",
	} {
		c := config.Default()
		c.HTTP = address
		assert.Equal(t, listener, c.Listener())
		assert.NoError(t, c.Validate(), address)
	}
	for _, address := range []string{":1", "0.0.0.0:1", "[::]:1", "192.0.2.1:1", "localhost.example:1"} {
		c := config.Default()
		c.HTTP = address
		assert.ErrorContains(t, c.Validate(), "needs api.token", address)
		c.API.Token = "0123456789abcdef"
		assert.NoError(t, c.Validate(), address)
	}
}

func TestValidateChecksFlags(t *testing.T) {
	for want, edit := range map[string]func(*config.Config){
		"device: expected":        func(c *config.Config) { c.Device = "gpu" },
		"precision: expected":     func(c *config.Config) { c.Precision = "" },
		"log_level: expected":     func(c *config.Config) { c.LogLevel = "loud" },
		"kafka.brokers: expected": func(c *config.Config) { c.Kafka.Brokers = []string{"user@host:9092"} },
		"kafka.flush_timeout":     func(c *config.Config) { c.Kafka.FlushTimeout = 0 },
		"source 2: the name":      func(c *config.Config) { c.Sources = []config.Source{{Name: "a", URI: "b"}, {Name: "a", URI: "c"}} },
	} {
		c := config.Default()
		edit(&c)
		assert.ErrorContains(t, c.Validate(), want)
	}
}

func TestNoErrorQuotesAPassword(t *testing.T) {
	dir := t.TempDir()
	places := []string{
		"%s", "%s: a", "device: !!int %s", "device: %s", "data: %s", "kafka: %s", "kafka:\n  brokers: %s", "kafka:\n  flush_timeout: %s",
		"sources: %s", "sources: [%s]", "sources:\n- %s: a", "sources:\n- {uri: %s}", "sources:\n- {name: %s, uri: a}",
		"sources:\n- uri: a\n  start_time: %s", "sources:\n- \"%s",
	}
	piece := rapid.SampledFrom([]string{"SECRET", "SECRET", ",", ",*", ": ", "@", "#", " #", "!", "&", "%", "'", `"`, `\`, "]", "}", "{", "/"})
	rapid.Check(t, func(t *rapid.T) {
		password := strings.Join(rapid.SliceOfN(piece, 1, 6).Draw(t, "password"), "")
		for _, place := range places {
			if _, err := load(t, dir, fmt.Sprintf(place, "rtsp://user:"+password+"@camera.example/hall")); err != nil {
				require.NotContains(t, err.Error(), "SECRET")
			}
		}
	})
}

func TestTheManualsExamplesLoad(t *testing.T) {
	page, err := os.ReadFile(testenv.Root(t, "docs", "configuration.md"))
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, examples)
	_, err = config.Load(testenv.Root(t, "systemd", "situ.yaml"))
	require.NoError(t, err)
	t.Setenv("CAMERA_PASSWORD", "secret")
	for _, example := range examples {
		c, err := load(t, t.TempDir(), example[1])
		require.NoError(t, err)
		require.NoError(t, c.Validate())
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(sample)
	f.Add("sources: &a [*a, {<<: *a}]\n? [x]\n: !!binary y\n---\n")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		c, err := load(t, dir, text)
		if err == nil {
			c.Cluster.Worker = false // Its broker may come from a flag.
			require.NoError(t, c.Validate())
			return
		}
		require.Regexp(t, `^situ\.yaml(:\d+)?: [[:print:]]+$`, err.Error())
	})
}

func TestZoneErrors(t *testing.T) {
	for zone, want := range map[string]string{
		"{corners: [[0, 0], [1, 0], [1, 1]]}":                "expected a name, and three corners",
		"{name: a, corners: [[0, 0], [1, 1]]}":               "expected a name, and three corners",
		"{name: a, corners: [[0, 0], [0.1, 0.1], [1, 1]]}":   "the corners lie on one line",
		"{name: a, corners: [[0, 0], [640, 0], [640, 480]]}": "from 0 to 1, not pixels",
		"{name: a, corners: [[0, 0], [NaN, 0], [1, 1]]}":     "from 0 to 1, not pixels",
		"{name: a, corners: [[0, 0], [~, 0], [1, 1]]}":       "an item is empty",
		"{name: a, corners: [0, 0, 1, 1]}":                   "expected a corner as [x, y]",
		"{name: a, corners: [[0, 0, 1]]}":                    "expected a corner as [x, y]",
		"{name: a, corner: []}":                              `did you mean "corners"?`,
	} {
		_, err := load(t, t.TempDir(), "sources:\n- uri: a\n  zones:\n  - "+zone)
		assert.ErrorContains(t, err, "situ.yaml:4: sources.zones", zone)
		assert.ErrorContains(t, err, want, zone)
	}
}
