// Package page is the web page: plain HTML, CSS and ES modules, which call the API by relative URLs.
package page

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

//go:embed static
var embedded embed.FS

// Handler serves the page at the root. Its files hold no data, so they need no token.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	name := "static" + r.URL.Path
	if strings.HasSuffix(name, "/") {
		name = path.Join(name, "index.html")
	}
	content, err := fs.ReadFile(embedded, name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// A browser asks each time, so that it never mixes the files of two versions.
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeFileFS(w, r, embedded, name)
}
