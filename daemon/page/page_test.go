package page

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func fetch(address, etag string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, address, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	Handler().ServeHTTP(response, request)
	return response
}

func TestEachFileIsServedOnce(t *testing.T) {
	types := map[string]string{".html": "text/html", ".js": "javascript", ".css": "text/css", ".svg": "image/svg+xml"}
	require.NoError(t, fs.WalkDir(embedded, "static", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		address := strings.TrimSuffix(strings.TrimPrefix(name, "static"), "index.html")
		first := fetch(address, "")
		require.Equal(t, http.StatusOK, first.Code, name)
		require.Contains(t, types, path.Ext(name))
		require.Contains(t, first.Header().Get("Content-Type"), types[path.Ext(name)], name)
		require.Equal(t, http.StatusNotModified, fetch(address, first.Header().Get("ETag")).Code, name)
		require.Equal(t, http.StatusOK, fetch(address, `"another"`).Code, name)
		return nil
	}))
}

func TestNothingElseIsServed(t *testing.T) {
	for _, address := range []string{"/absent.js", "/js", "/js/", "/../page.go", "/static/index.html"} {
		require.Equal(t, http.StatusNotFound, fetch(address, "").Code, address)
	}
}
