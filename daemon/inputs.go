package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"situ/config"
	"situ/daemon/lineup"
	"situ/daemon/monitor"
	"situ/decode"
)

// kind is how a source is read.
type kind int

const (
	// streamKind is read once, and at once: a pipe, or a URL that is no camera's.
	streamKind kind = iota
	// fileKind waits for its turn. A path that does not exist is one too.
	fileKind
	folderKind
	watchKind
	cameraKind
)

// input is a source whose Name is set, unless it is a folder.
type input struct {
	config.Source
	kind kind
	// series is the name that its measurements go under.
	series string
}

// inputs sorts sources into kinds, and names those that have no name.
func inputs(sources []config.Source) (all []input) {
	taken := map[string]int{}
	for _, source := range sources {
		in := input{Source: source, kind: kindOf(source), series: monitor.Files}
		if in.kind == folderKind || in.kind == watchKind {
			in.series = cmp.Or(in.Name, in.series)
			all = append(all, in)
			continue
		}
		in.Name = cmp.Or(in.Name, in.defaultName())
		// Cameras whose URLs differ only where secrets are masked must not share a name.
		if taken[in.Name]++; taken[in.Name] > 1 && strings.Contains(in.URI, "://") {
			in.Name = fmt.Sprintf("%s (%d)", in.Name, taken[in.Name])
		}
		if in.kind == cameraKind {
			in.series = in.Name
		}
		all = append(all, in)
	}
	return all
}

func kindOf(source config.Source) kind {
	info, err := os.Stat(source.URI)
	switch {
	case source.Watch:
		return watchKind
	case source.Within != "": // What the API added as a file must not become a device or a pipe.
		return fileKind
	case source.Live, decode.IsCamera(source.URI):
		return cameraKind
	case source.URI == "-", err != nil && strings.Contains(source.URI, "://"):
		return streamKind
	case err != nil, info.Mode().IsRegular():
		return fileKind
	case info.IsDir():
		return folderKind
	}
	return streamKind
}

// key is the same for two inputs that are read alike. It holds their secrets.
func (in input) key() string { return fmt.Sprintf("%#v", in.Source) }

// files yields a folder's videos, or else the input itself.
func (in input) files() iter.Seq2[input, error] {
	return func(yield func(input, error) bool) {
		if in.kind != folderKind {
			var err error
			switch in.kind {
			case fileKind:
				if _, err = os.Stat(in.URI); err == nil {
					err = lineup.Confined(in.Source)
				}
			case watchKind:
				_, err = os.Stat(in.URI + "/.")
			}
			yield(in, err)
			return
		}
		for name, err := range decode.Videos(in.URI) {
			if !yield(in.file(name), err) {
				return
			}
		}
	}
}

// file is a video under a folder.
func (in input) file(name string) input {
	in.URI, in.Name, in.kind = filepath.Join(in.URI, name), path.Join(in.Name, valid(name)), fileKind
	return in
}

// defaultName is a file's name, or a URL's host and path, since cameras of one make share their paths.
func (in input) defaultName() string {
	if in.URI == "-" {
		return "stdin"
	}
	if _, rest, isURL := strings.Cut(in.label(), "://"); isURL {
		return valid(strings.TrimSuffix(rest, "/"))
	}
	return valid(filepath.Base(in.label()))
}

// valid makes a name what JSON would, so that it is the same in the store, in Kafka's key and in the record.
func valid(name string) string { return strings.ToValidUTF8(name, "\uFFFD") }

// Check returns each source's failure if there is plainly nothing to read, so that a mistyped name need not wait for models.
func Check(sources []config.Source) error {
	var failures []error
	for _, source := range inputs(sources) {
		for in, err := range source.files() {
			if err == nil {
				return nil
			}
			failures = append(failures, in.failure(err))
		}
	}
	return errors.Join(failures...)
}

// Endless reports whether a job may run until it is stopped.
func Endless(c config.Config) bool {
	return c.Cluster.Worker || c.Idle() || c.Serves || slices.ContainsFunc(c.Sources, func(s config.Source) bool { return s.Watch || s.Live || decode.IsCamera(s.URI) })
}

// failure is one line that names the input, and the cause.
func (in input) failure(err error) error {
	// Its path is the input's, with any credentials.
	if inner, ok := err.(*fs.PathError); ok { //nolint:errorlint // A wrapped one is about another file.
		err = inner.Err
	}
	return fmt.Errorf("%s: %w", in.label(), err)
}

// label names the input in messages, as the user gave it.
func (in input) label() string {
	if in.Private {
		return decode.Origin(in.URI)
	}
	return decode.Redact(in.URI)
}

// location is the record's uri, which for a file holds from any folder.
func (in input) location() string {
	if absolute, err := filepath.Abs(in.URI); in.kind == fileKind && err == nil {
		return absolute
	}
	return in.label()
}

// options says how to reach the input.
func (in input) options() decode.Options {
	return decode.Options{
		Insecure: in.Insecure, Username: string(in.Username), Password: string(in.Password), Private: in.Private,
		Transport: in.Transport, Timeout: in.Timeout,
	}
}
