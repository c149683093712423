package lineup_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/decode"
)

// Only a URL's own scheme is judged when it is added, so FFmpeg must not let an HTTP server choose another.
func TestAnHTTPServerCannotChooseAnotherProtocol(t *testing.T) {
	var connections, requests atomic.Int32
	other := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	other.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	other.Start()
	defer other.Close()
	camera := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target := r.FormValue("scheme") + "://" + other.Listener.Addr().String() + "/a.ts"
		if r.URL.Path == "/redirect" {
			http.Redirect(w, r, target, http.StatusFound)
			return
		}
		fmt.Fprintf(w, "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n%s\n#EXT-X-ENDLIST\n", target)
	}))
	defer camera.Close()
	for _, scheme := range []string{"http", "ftp", "tcp", "rtmp", "crypto+tcp", "mmst"} {
		for _, path := range []string{"/redirect", "/list.m3u8"} {
			_, err := decode.Open(t.Context(), camera.URL+path+"?scheme="+scheme, decode.Options{Timeout: 5 * time.Second})
			require.Error(t, err)
			opened, spoken := connections.Swap(0), requests.Swap(0)
			assert.LessOrEqual(t, opened, spoken, "%s to %s made a connection that was not HTTP", path, scheme)
			assert.True(t, scheme != "http" || spoken > 0, path)
		}
	}
}
