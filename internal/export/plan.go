package export

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"situ/decode"
)

// Video is a file to take features of.
type Video struct {
	// path is as the user gave it, and stem is its place under the output folder, without an extension.
	path, stem string
	size       int64
}

// Find replaces each folder by the videos under it. It returns those that can be read, and a failure for each other.
func Find(paths []string) (videos []Video, failures []error) {
	add := func(path, name string, err error) {
		var info fs.FileInfo
		if err == nil {
			info, err = os.Stat(path)
		}
		if path == "-" || strings.Contains(path, "://") && err != nil || err == nil && !info.Mode().IsRegular() {
			err = errors.New("is not a file or folder; for streams, use situ run --features")
		}
		if err != nil {
			failures = append(failures, failure(path, err))
			return
		}
		if extension := filepath.Ext(name); extension != filepath.Base(name) {
			name = strings.TrimSuffix(name, extension)
		}
		videos = append(videos, Video{path, name, info.Size()})
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			add(path, filepath.Base(path), err)
			continue
		}
		for name, err := range decode.Videos(path) {
			add(filepath.Join(path, name), name, err)
		}
	}
	return videos, failures
}

// failure is one line that names the video, and the cause.
func failure(path string, err error) error {
	if inner, ok := err.(*fs.PathError); ok && inner.Path == path { //nolint:errorlint // A wrapped one is about another file.
		err = inner.Err
	}
	return fmt.Errorf("%s: %w", decode.Redact(path), err)
}

// task is what is left to do for one video.
type task struct {
	Video
	notes notes
	// missing lists the models that have not written their file yet.
	missing []int
	// displaced says that its own stem is another video's.
	displaced bool
}

// planner gives each video its own name.
type planner struct {
	Job
	// taken holds this job's tasks by their stems, in lower case for the file systems that ignore it.
	taken map[string]task
}

// plan keeps the video's stem unless that is another's, in this job or from an earlier one.
func (p planner) plan(v Video) (t task, err error) {
	t = task{Video: v, notes: notes{Schema: schema}}
	if t.notes.Run, err = decode.RunOf(v.path); err != nil {
		return t, err
	}
	absolute, err := filepath.Abs(v.path)
	if err != nil {
		return t, err
	}
	t.notes.Video = string([]rune(absolute)) // As JSON keeps it.

	marked := v.stem + "-" + t.notes.Run
	for _, t.stem = range []string{v.stem, marked} {
		switch other, taken := p.taken[strings.ToLower(t.stem)]; {
		case other.stem == t.stem && other.notes.Run == t.notes.Run:
			return t, nil // It was named twice, or has a copy.
		case taken:
			continue
		}
		if t.missing, err = p.missing(t); !errors.Is(err, errOthers) {
			t.displaced = t.stem == marked
			p.taken[strings.ToLower(t.stem)] = t
			return t, err
		}
	}
	return t, fmt.Errorf("other videos have the names %s and %s", v.stem, marked)
}

var errOthers = errors.New("the name is another video's")

// missing refuses to replace features that the job would not make again, unless it is forced to.
func (j Job) missing(t task) (models []int, refusal error) {
	for i, m := range j.Models {
		base := j.base(t, i)
		found, whole, err := j.Format.inspect(base)
		switch {
		case found.Run != "" && found.Run != t.notes.Run && found.Video != t.notes.Video:
			return nil, errOthers
		case j.Force:
		case err != nil:
			refusal = fmt.Errorf("%w; choose another --out, or --force", err)
		case whole && !found.Same(m.Description):
			refusal = fmt.Errorf("%s%s was made with other weights or settings (%s; %s) than these (%s; %s); choose another --out, or --force",
				base, j.Format[0].extension, found.Weights, found.Preprocessing, m.Weights, m.Preprocessing)
		case whole && found.Run == t.notes.Run:
			continue
		}
		models = append(models, i)
	}
	return models, refusal
}

// reserve keeps other processes from saving into the folder until it is closed, and gives the task
// another name if one of them has taken its own since it was planned.
func (j Job) reserve(t *task) (io.Closer, error) {
	folder, err := os.Open(j.Out)
	if err != nil {
		return nil, err
	}
	_ = unix.Flock(int(folder.Fd()), unix.LOCK_EX) // Some network file systems have no locks; the check below still narrows the race to a moment.
	if _, err := j.missing(*t); errors.Is(err, errOthers) {
		t.stem, t.displaced = t.stem+"-"+t.notes.Run, true
	}
	return folder, nil
}

// base is the path of a model's files, without their extension.
func (j Job) base(t task, model int) string {
	if len(j.Models) == 1 {
		return filepath.Join(j.Out, t.stem)
	}
	return filepath.Join(j.Out, j.Models[model].Model, t.stem)
}
