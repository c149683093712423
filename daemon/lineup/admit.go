package lineup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"situ/config"
	"situ/decode"
)

var errOutside = refusal{ErrForbidden, "that path leads out of the folders that api.folders allows"}

// admit judges a new source. No refusal quotes it, or tells what lies outside the allowed folders.
func admit(allowed config.API, s config.Source) (isFolder bool, err error) {
	if strings.ContainsFunc(s.URI, unicode.IsControl) {
		return false, refusal{ErrInvalid, "expected a uri with no control characters"}
	}
	if s.Within, err = allow(allowed, s.URI); err != nil {
		return false, err
	}
	if err := s.Validate(); err != nil {
		return false, refusal{ErrInvalid, err.Error()}
	} else if s.Name == "" || s.Name == "." || s.Name == ".." || s.Name == "/" {
		return false, refusal{ErrInvalid, "expected a name that is more than dots or a slash"}
	}
	if err := checkZones(s.Zones); err != nil || s.Within == "" {
		return false, err
	}
	var info fs.FileInfo
	if err = Confined(s); err == nil {
		info, err = os.Stat(s.URI)
	}
	switch {
	case errors.Is(err, errOutside):
		return false, err
	case err != nil || !info.IsDir() && !info.Mode().IsRegular():
		return false, refusal{ErrInvalid, "there is no such file or folder, or situ may not read it"}
	}
	return info.IsDir(), nil
}

// allow judges a uri by its text. For a path, it returns the allowed folder that holds it.
func allow(allowed config.API, uri string) (folder string, err error) {
	if filepath.IsAbs(uri) {
		if i := slices.IndexFunc(allowed.Folders, func(folder string) bool { return under(folder, uri) }); i >= 0 {
			return allowed.Folders[i], nil
		}
		return "", refusal{ErrForbidden, "files may be added only from the folders under api.folders in the configuration"}
	}
	scheme, _, isURL := strings.Cut(uri, "://")
	// A path that exists is opened as one, whatever it looks like.
	if _, absent := os.Lstat(uri); !isURL || absent == nil {
		return "", refusal{ErrInvalid, "expected a URL, such as rtsp://camera.example/hall, or an absolute path"}
	}
	switch {
	case !slices.Contains(allowed.Protocols, strings.ToLower(scheme)):
		return "", refusal{ErrForbidden, fmt.Sprintf("that protocol is not among api.protocols in the configuration: [%s]", strings.Join(allowed.Protocols, ", "))}
	case decode.Host(uri) == "":
		return "", refusal{ErrInvalid, "expected a URL with a host, such as rtsp://camera.example/hall"}
	}
	return "", nil
}

// under reports whether a path, by its text, is a folder or lies in it.
func under(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// Confined reports a source whose links lead out of its Within. Call it before each reading, since links may change.
func Confined(s config.Source) error {
	if s.Within == "" {
		return nil
	}
	folder, err := filepath.EvalSymlinks(s.Within)
	if err != nil {
		return err
	}
	path, err := filepath.EvalSymlinks(s.URI)
	if err != nil {
		return err
	} else if !under(folder, path) {
		return errOutside
	}
	return nil
}

func checkZones(zones []config.Zone) error {
	for i, zone := range zones {
		if err := zone.Validate(); err != nil {
			return refusal{ErrInvalid, fmt.Sprintf("zone %d: %v", i+1, err)}
		}
	}
	return nil
}
