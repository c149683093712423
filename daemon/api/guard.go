package api

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"situ/config"
)

// headers go with every answer.
var headers = map[string]string{
	"Content-Security-Policy":      "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "same-origin",
	"Cache-Control":                "no-store",
}

var otherSite = refusal(http.StatusForbidden, "other sites may not call situ")

// guard keeps other sites from changing anything through a browser. Without a token, it also refuses
// any host name but loopback's, since a site can make its own name lead to this machine, and what a proxy says that it has passed on.
func (s *Server) guard(next http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(otherSite)
	next = protection.Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		host := (&url.URL{Host: r.Host}).Hostname()
		proxied := slices.ContainsFunc([]string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip", "Via"}, func(name string) bool { return r.Header.Get(name) != "" })
		if s.keys() == "" && (proxied || !config.IsLoopback(strings.TrimSuffix(host, "."))) {
			refusal(http.StatusForbidden, "without api.token, situ answers only to localhost and loopback addresses, and not through a proxy").ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// ownSite keeps other sites from reading through a browser, as an img element could.
func ownSite(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Sec-Fetch-Site") {
		case "", "none", "same-origin":
			next.ServeHTTP(w, r)
		default:
			otherSite.ServeHTTP(w, r)
		}
	})
}
