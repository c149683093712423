package api

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"situ/config"
	"situ/events"
)

func TestSourcesArePagedFromTheJobIntoTheStore(t *testing.T) {
	s := newSite(t, config.API{}, config.Source{Name: "z", URI: "rtsp://z"}, config.Source{Name: "b", URI: "rtsp://b"})
	for _, name := range []string{"a", "b", "c:1", "7", "z"} {
		s.put(t, record(name, 0, events.Idle))
		s.put(t, record(name, 1, events.Gap))
	}
	for limit := 1; limit <= 6; limit++ {
		var names []string
		for after, more := "", true; more; more = after != "" {
			page := answer[SourcePage](t, s.call(fmt.Sprintf("GET sources?limit=%d&after=%s", limit, url.QueryEscape(after)), ""))
			assert.True(t, len(page.Sources) == limit || len(page.Sources) > 0 && page.Next == "")
			for _, source := range page.Sources {
				names = append(names, source.Name+" "+source.Origin)
				assert.Equal(t, []string{source.Name + ":run:1", source.Name + ":run:0"}, []string{source.Latest.ID, source.LatestPicture})
			}
			after = page.Next
		}
		assert.Equal(t, []string{"z api", "b api", "7 store", "a store", "c:1 store"}, names, limit)
	}
}

func TestAnyNameSurvivesAPath(t *testing.T) {
	s := newSite(t, config.Default().API)
	for _, name := range []string{"<script>", "a/../b", "/a//b/", "50% #1?", "门", "a%2Fb"} {
		route := "sources/" + url.PathEscape(name)
		assert.Equal(t, name, answer[Source](t, s.call("POST sources", `{"uri": " rtsp://a ", "name": "`+name+`"}`)).Name)
		changed := answer[Source](t, s.call("PATCH "+route, `{"zones": [{"name": " door ", "corners": [[0, 0], [1, 0], [1, 1]]}]}`))
		assert.Equal(t, "door", changed.Zones[0].Name)
		assert.Len(t, answer[Source](t, s.call("PATCH "+route, `{"paused": true}`)).Zones, 1)
		assert.Empty(t, answer[Source](t, s.call("PATCH "+route, `{"zones": []}`)).Zones)
		assert.Equal(t, name, answer[Event](t, s.call("GET "+s.put(t, record(name, 0, events.Idle)), "")).Source)
		assert.Equal(t, http.StatusNoContent, s.call("DELETE "+route, "").Code)
	}
}

func TestAnAddedURLIsACameraWhosePathIsSecret(t *testing.T) {
	s := newSite(t, config.Default().API)
	const camera = `{"uri": "https://camera.example:7441/QZ7.mp4", "insecure": true`
	assert.Equal(t, "camera.example", answer[Source](t, s.call("POST sources", camera+`, "pictures": false}`)).Name)
	assert.Equal(t, "camera.example (2)", answer[Source](t, s.call("POST sources", camera+`, "live": false}`)).Name)
	first, second := s.Entries()[0], s.Entries()[1]
	assert.True(t, first.Private && first.Insecure && first.Live && !second.Live)
	s.call("DELETE sources/camera.example", "")
	assert.False(t, answer[Source](t, s.call("POST sources", camera+`}`)).Pictures, "adding it again does not uncover its pictures")
}

func TestNoRefusalQuotesAPassword(t *testing.T) {
	s := newSite(t, config.Default().API)
	const uri = `"uri": "rtsp://u:QZ7@a/b"`
	for body, detail := range map[string]string{
		`{` + uri + `, "pasword": "QZ7"}`:           "body.pasword: unexpected",
		`{` + uri + `, "password": {"env": "QZ7"}}`: "body.password: expected string",
		`{"password": "QZ7"}`:                       "uri",
		`{` + uri + `, "name": "rtsp://u:QZ7@a"}`:   "cannot be a URL",
		`{` + uri + `, "name": ".."}`:               "more than dots",
		`{"uri": "u:QZ7@a"}`:                        "expected a URL",
		`{` + uri + `, "zones": [{"name": "a", "corners": [[0, 0], [9, 0], [0, 9]]}]}`: "zone 1: expected a fraction",
		`{` + uri + `, "zones": [{"name": "a", "corners": [[0, 0], [1, 0], [1]]}]}`:    "corners[2]",
	} {
		refused(t, s.call("POST sources", body), http.StatusUnprocessableEntity, detail)
	}
	refused(t, s.call("POST sources", `{`+uri+`,}`), http.StatusBadRequest, "invalid character")
	refused(t, s.call("POST sources", `{"uri": "ftp://u:QZ7@a/b"}`), http.StatusForbidden, "api.protocols")
	refused(t, s.call("POST sources", `{`+uri+strings.Repeat(" ", maxBodyBytes)+`}`), http.StatusRequestEntityTooLarge, "too large")
	assert.Empty(t, s.Entries())
}
