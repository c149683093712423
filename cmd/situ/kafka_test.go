package main

import (
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/internal/testenv"
	"situ/sinks"
)

const password = "hunter2secret"

// guarded serves a clip over TLS, behind a password, and returns its URL with that password.
func guarded(t *testing.T, path string) string {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.ServeFile(w, r, path)
	}))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "//", "//admin:"+password+"@", 1) + "/a.mp4?token=" + password
}

func TestRecordsReachTheBrokerOnceItIsThere(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	url := guarded(t, slides(t, "a.mp4", "-t 4"))
	run(t, url).exits(failed, "certificate is not trusted")

	away := run(t, "--kafka", silent.Addr().String(), "--flush-timeout", "300ms", "--insecure", url)
	require.Len(t, away.exits(failed, "6 messages kept in the store").records, 2)

	broker := testenv.Kafka(t)
	back := run(t, "--kafka", broker.Addr, "--data", away.data, busy(t, "bikes.mp4", "-ss 2 -t 6")).exits(0)
	printed := away.bySource()
	printed["bikes.mp4"] = back.records
	require.Len(t, printed, 2)

	for _, topic := range []string{sinks.EventsTopic, sinks.LiveTopic, sinks.FeaturesTopic} {
		seen := map[string]int{}
		for _, message := range broker.Consume(t, topic) {
			testenv.Validate(t, topic, message.Value)
			assert.NotContains(t, string(message.Value), password)
			require.Less(t, seen[message.Key], len(printed[message.Key]), topic)
			want, got := printed[message.Key][seen[message.Key]], parse[events.Record](t, message.Value)
			seen[message.Key]++
			switch topic {
			case sinks.LiveTopic:
				want.Relations = nil
			case sinks.FeaturesTopic:
				want = events.Record{Schema: events.FeaturesSchema, ID: want.ID, Rev: want.Rev, Source: want.Source}
			}
			assert.Equal(t, want, got)
		}
		assert.Equal(t, map[string]int{away.records[0].Source: 2, "bikes.mp4": 3}, seen, topic)
	}
	t.Run("the manual's consumers", func(t *testing.T) { checkExampleConsumers(t, broker) })
}

// There are more URLs than may be read at once, so some wait for their turn.
func TestPasswordsReachNoOutput(t *testing.T) {
	url := guarded(t, slides(t, "a.mp4", "-t 1"))
	p := command(t, "--log-level", "debug", "--insecure", url, url+"&n=2", url+"&n=3", url+"&n=4",
		strings.Replace(url, password, password+"typo", 1), strings.Replace(url, "https", "htps", 1), strings.Replace(url, "//", "/", 1))
	p.Env = append(p.Env, "GOMAXPROCS=2")
	p.start().finish()
	assert.Equal(t, failed, p.status)
	assert.Len(t, p.records, 4)
	assert.Equal(t, 3, strings.Count("\n"+p.stderr.String(), "\nsitu: "), p.lines)
	assert.NotContains(t, p.stderr.String(), password)
	assert.ElementsMatch(t, p.records, p.stored())
	files, err := filepath.Glob(filepath.Join(p.data, "*"))
	require.NoError(t, err)
	for _, file := range files {
		assert.NotContains(t, string(contents(t, file)), password, file)
	}
}
