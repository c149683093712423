package grounding

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"situ/events/moments"
	"situ/internal/train/loop"
)

// Video is a video with its queries, whose spans lie within it.
type Video struct {
	Name     string
	Duration float64
	Queries  []Query
	// files has one for each folder.
	files []string
}

// Set is annotations that have been matched with features.
type Set struct {
	Videos []Video
	// Sources says what each folder holds.
	Sources []moments.Source
	folders []*Folder
}

// Library says where features are, and how they are matched with annotations.
type Library struct {
	Folders []*Folder
	// SkipMissing leaves out the videos that have no features, or whose features are of another length.
	SkipMissing bool
	Observer    loop.Observer
}

// Match checks every video's features, and keeps none in memory. It tells the observer of the spans that it cuts or drops.
func (l Library) Match(ctx context.Context, a Annotations) (Set, error) { return l.match(ctx, a, true) }

// Time is Match for a set whose features will not be read. It looks at them only for a duration that is not stated.
func (l Library) Time(ctx context.Context, a Annotations) (Set, error) { return l.match(ctx, a, false) }

func (l Library) match(ctx context.Context, a Annotations, needed bool) (Set, error) {
	s, videos := Set{folders: l.Folders}, a.videos()
	progress := l.Observer.Begin(a.Path)
	defer progress(1)
	var missing []string
	var faults spanFaults
	for i, v := range videos {
		var lack string
		var err error
		if needed || v.Duration == 0 {
			lack, err = s.examine(&v)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return s, err
		}
		if lack != "" {
			missing = append(missing, lack)
		} else if v.Queries = faults.mend(v); len(v.Queries) > 0 {
			s.Videos = append(s.Videos, v)
		}
		progress(float64(i) / float64(len(videos)))
	}
	if missing != nil {
		lack := fmt.Sprintf("%s: %d of its %d videos have no features that fit: %s", a.Path, len(missing), len(videos), missing[0])
		switch {
		case !needed && (!l.SkipMissing || len(s.Videos) == 0):
			return s, fmt.Errorf("%s; give their lengths with --durations", lack)
		case len(missing) == len(videos):
			return s, fmt.Errorf("%s", lack)
		case !l.SkipMissing:
			return s, fmt.Errorf("%s; --skip-missing leaves them out", lack)
		}
		l.Observer.Say("%s; they are left out", lack)
	}
	faults.tell(a, l.Observer)
	if len(s.Videos) == 0 {
		return s, fmt.Errorf("%s: no span lies within its video", a.Path)
	}
	return s, nil
}

// videos gathers the queries by video, in an order that the file's order and spelling do not change.
func (a Annotations) videos() (all []Video) {
	named := map[string]Video{}
	for _, q := range a.Queries {
		k := key(q.Video)
		named[k] = Video{Name: q.Video, Duration: a.Durations[k], Queries: append(named[k].Queries, q)}
	}
	for _, k := range slices.Sorted(maps.Keys(named)) {
		all = append(all, named[k])
	}
	return all
}

// examine gives a video its files and its duration, or says what it lacks.
func (s *Set) examine(v *Video) (lack string, err error) {
	for i, folder := range s.folders {
		path, err := folder.find(v.Name)
		if path == "" {
			return fmt.Sprintf("%s has no file for %q", folder.Dir, v.Name), err
		}
		f, err := folder.read(path, v.Duration)
		if err != nil {
			return "", err
		}
		if v.Duration, v.files = f.duration, append(v.files, path); i == len(s.Sources) {
			s.Sources = append(s.Sources, f.source)
		}
		if !s.Sources[i].Fits(f.source) {
			return "", fmt.Errorf("%s holds %s, and the files before it %s", path, f.source, s.Sources[i])
		}
		if !f.covers(v.Duration) {
			return fmt.Sprintf("%s ends at %.1f s, and its video at %.1f s", path, f.Spans[len(f.Spans)-1][1], v.Duration), nil
		}
	}
	return "", nil
}

// Streams reads a video's features.
func (s Set) Streams(v Video) ([]moments.Stream, error) {
	streams := make([]moments.Stream, len(s.folders))
	for i, folder := range s.folders {
		f, err := folder.read(v.files[i], v.Duration)
		if err != nil {
			return nil, err
		}
		streams[i] = f.Stream
	}
	return streams, nil
}

// Queries lists those of all the videos.
func (s Set) Queries() (all []Query) {
	for _, v := range s.Videos {
		all = append(all, v.Queries...)
	}
	return all
}

// Deal parts the videos into every count'th from first, and the rest.
func (s Set) Deal(first, count int) (dealt, rest Set) {
	dealt, rest = s, s
	dealt.Videos, rest.Videos = nil, nil
	for i, v := range s.Videos {
		if i%count == first {
			dealt.Videos = append(dealt.Videos, v)
		} else {
			rest.Videos = append(rest.Videos, v)
		}
	}
	return dealt, rest
}

// Marks tells the videos from others, by their names and lengths, and does not give those away.
func (s Set) Marks() (all []string) {
	for _, v := range s.Videos {
		all = append(all, fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%s %.0f", key(v.Name), v.Duration))))
	}
	return all
}

// Among counts the videos that have one of some marks.
func (s Set) Among(marks []string) int {
	marks = slices.Sorted(slices.Values(marks))
	return len(slices.DeleteFunc(s.Marks(), func(mark string) bool { _, found := slices.BinarySearch(marks, mark); return !found }))
}
