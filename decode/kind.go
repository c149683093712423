package decode

import (
	"os"
	"path"
	"slices"
	"strings"
)

// streamExtensions name cameras as often as they do files.
var streamExtensions = []string{".flv", ".mjpeg", ".mjpg", ".ts"}

// IsCamera reports whether uri is, by its look, something that may come back after it has failed or ended: a video
// device, or a URL other than that of a video file. Opening such a URL may still show that it is a file.
func IsCamera(uri string) bool {
	if strings.HasPrefix(uri, "/dev/video") || strings.HasPrefix(uri, "/dev/v4l/") {
		return true
	}
	scheme, rest, _ := strings.Cut(uri, "://")
	if _, err := os.Lstat(uri); err == nil || !isURL(uri) {
		return false
	}
	if scheme = strings.ToLower(scheme); !MayBeFile(uri) {
		return slices.Contains(sessionSchemes, scheme) || slices.Contains(byteSchemes, scheme)
	}
	rest, _, _ = strings.Cut(escapeUserinfo(rest), "?")
	_, name, _ := strings.Cut(rest, "/")
	return scheme != "ftp" && (!IsVideoName(name) || slices.Contains(streamExtensions, strings.ToLower(path.Ext(name))))
}

// MayBeFile reports whether uri is a URL whose scheme serves files.
func MayBeFile(uri string) bool {
	scheme, _, _ := strings.Cut(uri, "://")
	return slices.Contains([]string{"http", "https", "ftp"}, strings.ToLower(scheme))
}
