package api

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"situ/config"
	"situ/daemon/monitor"
	"situ/events"
)

const token = "QZ7-0123456789abcdef"

// requests gives one for each operation in the OpenAPI document.
func requests(t *testing.T) (all []string) {
	document := answer[struct{ Paths map[string]map[string]any }](t, newSite(t, config.API{}).call("GET openapi.json", ""))
	for path, methods := range document.Paths {
		for method := range methods {
			all = append(all, strings.ToUpper(method)+" "+regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path[1:], "x"))
		}
	}
	require.Greater(t, len(all), 15)
	return append(all, "GET openapi.json", "GET /metrics")
}

func TestOtherSitesAndNamesAreRefused(t *testing.T) {
	s := newSite(t, config.API{})
	for _, request := range append(requests(t), "GET /healthz") {
		refused(t, s.call(request, "{}", "Sec-Fetch-Site", "cross-site"), http.StatusForbidden, "other sites")
		refused(t, s.call(request, "{}", "Sec-Fetch-Site", "same-site"), http.StatusForbidden, "other sites")
		refused(t, s.call(request, "{}", "Host", "localhost.other.example:9464", "Sec-Fetch-Site", "same-origin"), http.StatusForbidden, "only to localhost")
		refused(t, s.call(request, "{}", "X-Forwarded-For", "192.0.2.1"), http.StatusForbidden, "proxy")
		if !strings.HasPrefix(request, "GET") { // A browser sends only this to an address that it does not trust.
			refused(t, s.call(request, "{}", "Origin", "http://localhost:8000"), http.StatusForbidden, "other sites")
		}
	}
	for _, host := range []string{"localhost", "LOCALHOST.:1", "127.0.0.1:9464", "[::1]:9464"} {
		assert.Equal(t, http.StatusOK, s.call("GET status", "", "Host", host, "Sec-Fetch-Site", "same-origin").Code, host)
	}
	for _, w := range []http.ResponseWriter{
		s.call("GET /", "", "Sec-Fetch-Site", "cross-site"), s.call("GET "+s.put(t, record("a", 0, events.Idle))+"/picture", "", "Origin", "http://other.example"),
	} {
		assert.Equal(t, "same-origin", w.Header().Get("Cross-Origin-Resource-Policy"))
		assert.Contains(t, w.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'")
		assert.Empty(t, w.Header().Get("Access-Control-Allow-Origin"))
	}
}

func TestATokenIsNeededForAllButThePage(t *testing.T) {
	s := newSite(t, config.API{Token: token})
	name := cookieName("localhost:9464") + "="
	expired, foreign := keys(token).session(time.Now().Unix()-1), keys("another").session(time.Now().Unix()+60)
	_, signature, _ := strings.Cut(expired, ".")
	extended := fmt.Sprint(time.Now().Unix()+60, ".", signature)
	for _, request := range requests(t) {
		for _, headers := range [][]string{
			nil, {"Authorization", "Bearer "}, {"Authorization", "Bearer " + token[1:]}, {"Authorization", "Basic " + token},
			{"Cookie", name + token}, {"Cookie", name + expired}, {"Cookie", name + foreign}, {"Cookie", name + extended},
		} {
			if !strings.HasSuffix(request, "session") {
				refused(t, s.call(request, "{}", headers...), http.StatusUnauthorized, "token")
			}
		}
	}
	assert.Equal(t, http.StatusOK, s.call("GET /", "").Code)
	assert.JSONEq(t, `{"status": "ok", "phase": "loading"}`, s.call("GET /healthz", "").Body.String())
	assert.Contains(t, s.call("GET /healthz", "", "Authorization", "bearer "+token).Body.String(), "cameras")
	assert.True(t, answer[Status](t, s.call("GET status", "", "Authorization", "Bearer "+token, "Host", "situ.example")).Token)

	refused(t, s.call("POST session", `{"token": "QZ7"}`), http.StatusUnauthorized, "not situ's token")
	cookie, err := http.ParseSetCookie(s.call("POST session", `{"token": "`+token+`\n"}`).Header().Get("Set-Cookie"))
	require.NoError(t, err)
	assert.True(t, cookie.HttpOnly && cookie.SameSite == http.SameSiteStrictMode && !cookie.Secure)
	assert.NotContains(t, cookie.Value, token)
	assert.Equal(t, http.StatusOK, s.call("GET status", "", "Cookie", cookie.Name+"="+cookie.Value).Code)
	assert.Contains(t, s.call("DELETE session", "").Header().Get("Set-Cookie"), name+"; Max-Age=0")
	assert.Contains(t, s.call("POST session", `{"token": "`+token+`"}`, "Origin", "https://localhost:9464").Header().Get("Set-Cookie"), "Secure")
}

func TestAReloadChangesTheToken(t *testing.T) {
	s := newSite(t, config.API{})
	require.NoError(t, s.Reload(config.API{Token: token}))
	refused(t, s.call("GET status", ""), http.StatusUnauthorized, "token")
	s.exposed.Store(true)
	require.ErrorContains(t, s.Reload(config.API{}), "api.token is needed")
	require.NoError(t, s.Reload(config.API{Token: token + "2"}))
	refused(t, s.call("GET status", "", "Authorization", "Bearer "+token), http.StatusUnauthorized, "token")
}

func TestThePageIsServedWhileModelsLoad(t *testing.T) {
	s := &site{Server: New(config.API{}, "", monitor.New(), zap.NewNop())}
	assert.Equal(t, http.StatusOK, s.call("GET /", "").Code)
	refused(t, s.call("GET sources", ""), http.StatusServiceUnavailable, "loading")
}
