package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"situ/internal/yamlfile"
)

// Source is a file, folder, URL or device.
type Source struct {
	// Name is empty unless the user gave one.
	Name string
	// URI may hold credentials.
	URI string
	// Private marks a URI that was given as a secret, of which only the host may be shown.
	Private bool
	Login
	// StartTime is the wall clock at the first frame, or zero.
	StartTime time.Time
	// Live marks a URL as a camera's, whatever it looks like.
	Live bool
	// Insecure accepts any TLS certificate.
	Insecure bool
	// Transport is tcp, udp or empty, for RTSP.
	Transport string
	// Timeout, if set, is how long a URL or device may give no picture.
	Timeout time.Duration
	// Watch keeps taking a folder's new files. Settle, if set, is how long one must go unchanged.
	Watch  bool
	Settle time.Duration
	Zones  []Zone
	// NoPictures keeps its pictures from being stored or served.
	NoPictures bool

	// Only the API sets these. Within is a folder that the source's links must not lead out of.
	Paused bool
	Within string
	// Edition is set for a source that the API added, and changes with how it is read.
	Edition int64
}

var transports = choice{"tcp", "udp"}

func (f folder) sources(into *[]Source) yamlfile.Reader {
	var all sourceList
	return checked(yamlfile.List(func(key string, n *yaml.Node) error {
		var s Source
		read := yamlfile.Scalar(&s.URI, f.uri)
		if n.Kind == yaml.MappingNode {
			read = yamlfile.Mapping(f.login(&s.Login, yamlfile.Keys{
				"name":       yamlfile.Scalar(&s.Name, yamlfile.Text),
				"uri":        f.secretURI(&s, read),
				"start_time": yamlfile.Scalar(&s.StartTime, ParseTime),
				"insecure":   yamlfile.Scalar(&s.Insecure, parseSwitch),
				"live":       yamlfile.Scalar(&s.Live, parseSwitch),
				"transport":  yamlfile.Scalar(&s.Transport, transports.parse),
				"timeout":    yamlfile.Scalar(&s.Timeout, parseTimeout),
				"watch":      yamlfile.Scalar(&s.Watch, parseSwitch),
				"settle":     yamlfile.Scalar(&s.Settle, parseTimeout),
				"pictures":   yamlfile.Scalar(&s.NoPictures, parseOff),
				"zones":      zones(&s.Zones),
			}))
		}
		if err := read(key, n); err != nil {
			return err
		}
		return yamlfile.At(key, n, all.add(s))
	}), func() error {
		*into = append([]Source{}, all.sources...)
		return nil
	})
}

func (f folder) secretURI(s *Source, plain yamlfile.Reader) yamlfile.Reader {
	return func(key string, n *yaml.Node) error {
		if s.Private = n.Kind == yaml.MappingNode; !s.Private {
			return plain(key, n)
		}
		return f.secret((*Secret)(&s.URI))(key, n)
	}
}

const maxNameBytes = 255

func checkName(name string) error {
	if len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("expected a name of at most %d bytes, with no control characters", maxNameBytes)
	}
	return nil
}

// Validate reports why a source cannot be used, whatever the others are.
func (s Source) Validate() error {
	isURL := strings.Contains(s.URI, "://")
	switch {
	case s.URI == "":
		return errors.New("expected a uri: a file, folder, URL or device")
	case checkName(s.Name) != nil:
		return checkName(s.Name)
	case strings.Contains(s.Name, "://"):
		return errors.New("the name is published, so it cannot be a URL; give that as the uri")
	case !isURL && (s.Private || s.Login != Login{}):
		return errors.New("expected a URL, since the source has a secret or a login")
	case s.Live && !isURL:
		return errors.New("only a URL can be marked live")
	case s.Watch && (isURL || s.URI == "-"):
		return errors.New("only a folder can be watched")
	case s.Watch && !s.StartTime.IsZero():
		return errors.New("a watched folder's files cannot share one start time")
	case s.Transport != "" && transports.check(s.Transport) != nil:
		return about("transport", transports.check(s.Transport))
	}
	return nil
}

// sourceList collects sources that are valid, and whose names differ.
type sourceList struct {
	sources []Source
	// numbers gives the position of each name, from 1.
	numbers map[string]int
}

func (l *sourceList) add(s Source) error {
	switch err := s.Validate(); {
	case err != nil:
		return err
	case s.URI == "-" && slices.ContainsFunc(l.sources, func(other Source) bool { return other.URI == "-" }):
		return errors.New("standard input can be read only once")
	case s.Name != "" && l.numbers[s.Name] != 0:
		return fmt.Errorf("the name is already that of source %d", l.numbers[s.Name])
	}
	if l.numbers == nil {
		l.numbers = map[string]int{}
	}
	l.sources = append(l.sources, s)
	l.numbers[s.Name] = len(l.sources)
	return nil
}
