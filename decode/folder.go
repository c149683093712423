package decode

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// videoExtensions picks the videos out of a folder. A file that is named may have any extension.
var videoExtensions = strings.Fields(`.264 .265 .3g2 .3gp .asf .avi .dav .divx .dv .f4v .flv .gif .h264 .h265 .hevc .ivf
	.m2t .m2ts .m2v .m4v .mjpeg .mjpg .mkv .mov .mp4 .mpeg .mpg .mts .mxf .nut .ogv .ps .qt .rm .rmvb .ts .vob .webm .wmv .y4m`)

// ErrNoVideos reports a folder that has none.
var ErrNoVideos = errors.New("is a folder with no video in it")

// IsVideoName reports whether a file in a folder should be taken for a video.
func IsVideoName(name string) bool {
	return !strings.HasPrefix(filepath.Base(name), ".") && slices.Contains(videoExtensions, strings.ToLower(filepath.Ext(name)))
}

// Videos yields the paths of the videos under a folder, relative to it and sorted, and any part of it
// that cannot be read. Hidden names, pipes and devices are passed over. A folder with no video is an error.
func Videos(folder string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		found := false
		// DirFS would refuse names that are not UTF-8. The separator makes a link to a folder count as one.
		root := filepath.Clean(folder) + string(os.PathSeparator)
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				if path != root && strings.HasPrefix(entry.Name(), ".") {
					return fs.SkipDir
				}
				return nil
			}
			if err == nil && (!IsVideoName(path) || entry.Type()&^fs.ModeSymlink != 0) {
				return nil
			}
			found = true
			if relative, _ := filepath.Rel(root, path); !yield(relative, err) {
				return fs.SkipAll
			}
			return nil
		})
		if !found {
			yield(".", ErrNoVideos)
		}
	}
}
