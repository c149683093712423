package api

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"situ/config"
)

const sessionLife = 30 * 24 * time.Hour

var unauthorised = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	refusal(http.StatusUnauthorized, "this needs situ's token").ServeHTTP(w, r)
})

// keys checks a token, and the cookies that stand for it. Where it is empty, anyone is admitted.
type keys config.Secret

func (k keys) sign(purpose, text string) string {
	mac := hmac.New(sha256.New, []byte(k))
	fmt.Fprint(mac, purpose, " ", text)
	return fmt.Sprintf("%x", mac.Sum(nil))
}

// is takes as long whatever the token's length or letters.
func (k keys) is(token string) bool {
	return k == "" || hmac.Equal([]byte(k.sign("token", strings.TrimSpace(token))), []byte(k.sign("token", string(k))))
}

// session is a cookie's value, from which the token cannot be learnt.
func (k keys) session(expiry int64) string {
	return fmt.Sprint(expiry, ".", k.sign("session", fmt.Sprint(expiry)))
}

// cookieName has the port in it, since browsers send a host's cookies to all its ports.
func cookieName(host string) string { return fmt.Sprintf("situ-%.4x", sha256.Sum256([]byte(host))) }

func (k keys) admits(r *http.Request) bool {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); k == "" || strings.EqualFold(scheme, "Bearer") {
		return k.is(token)
	}
	cookie, err := r.Cookie(cookieName(r.Host))
	if err != nil {
		return false
	}
	digits, _, _ := strings.Cut(cookie.Value, ".")
	expiry, _ := strconv.ParseInt(digits, 10, 64)
	return hmac.Equal([]byte(cookie.Value), []byte(k.session(expiry))) && time.Now().Unix() < expiry
}

func (s *Server) admit(admitted, others http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.keys().admits(r) {
			admitted.ServeHTTP(w, r)
		} else {
			others.ServeHTTP(w, r)
		}
	})
}

// Browser is what a cookie must suit.
type Browser struct{ host, origin string }

// Resolve implements huma.Resolver.
func (b *Browser) Resolve(ctx huma.Context) []error {
	b.host, b.origin = ctx.Host(), ctx.Header("Origin")
	return nil
}

type setCookie struct {
	Cookie http.Cookie `header:"Set-Cookie"`
}

// cookie has no path, and so holds for the API's, also behind a proxy.
func (b Browser) cookie(value string, life time.Duration) *setCookie {
	return &setCookie{http.Cookie{
		Name: cookieName(b.host), Value: value, MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: strings.HasPrefix(b.origin, "https:"),
	}}
}

type signIn struct {
	Browser
	Body struct {
		Token string `json:"token"`
	}
}

func (s *service) signIn(_ context.Context, in *signIn) (*setCookie, error) {
	k := s.keys()
	if !k.is(in.Body.Token) {
		return nil, huma.Error401Unauthorized("that is not situ's token")
	}
	return in.cookie(k.session(time.Now().Add(sessionLife).Unix()), sessionLife), nil
}

func (s *service) signOut(_ context.Context, in *Browser) (*setCookie, error) {
	return in.cookie("", -time.Second), nil
}
