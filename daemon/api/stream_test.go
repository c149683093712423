package api

import (
	"bufio"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/config"
	"situ/events"
)

func TestTheStreamGivesOneSourcesEventsAndAlerts(t *testing.T) {
	s := newSite(t, config.API{})
	server := httptest.NewServer(s)
	defer server.Close()
	response, err := http.Get(server.URL + prefix + "/stream?source=a")
	require.NoError(t, err)
	defer response.Body.Close()
	a, b := record("a", 0, events.Active), record("b", 0, events.Active)
	s.put(t, a)
	s.feed.Records(&b, nil)
	s.feed.Records(&a, []events.Record{a})
	s.feed.Alerts(events.Alert{Source: "b", Rule: "other"}, events.Alert{Source: "a", Rule: "two\n\nlines"})

	var lines []string
	for scanner := bufio.NewScanner(response.Body); len(lines) < 6 && scanner.Scan(); {
		if line := scanner.Text(); strings.HasPrefix(line, "event:") || strings.HasPrefix(line, "data:") {
			lines = append(lines, line)
		}
	}
	assert.Regexp(t, `^event: live
data: .*"id":"a:run:0".*"entities":\[\],"models":\{\},"picture":true.*
event: final
data: .*"id":"a:run:0".*"relations":\[\].*
event: alert
data: .*"rule":"two\\n\\nlines".*$`, strings.Join(lines, "\n"))
}

func TestListenersAreFewAndCannotHoldTheFeedUp(t *testing.T) {
	s := newSite(t, config.API{})
	var slow <-chan any
	for range maxListeners {
		var err error
		slow, _, err = s.feed.listen("")
		require.NoError(t, err)
	}
	refused(t, s.call("GET stream", ""), http.StatusTooManyRequests, "too many")
	s.feed.Alerts(make([]events.Alert, backlog+1)...)
	count := 0
	for range slow {
		count++
	}
	assert.Equal(t, backlog, count)
	_, _, err := s.feed.listen("")
	assert.NoError(t, err, "those who fell behind have made room")
}
