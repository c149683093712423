package api

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"situ/decode"
	"situ/events"
	"situ/sinks/store"
)

var (
	errNoPicture = refusal(http.StatusNotFound, "this event has no picture")
	errNoVideo   = refusal(http.StatusNotFound, "only a file's events can be played, and only where its pictures are on")
	errGone      = refusal(http.StatusNotFound, "the file has been moved, deleted or changed since it was read")
)

// content answers with bytes that a browser may keep, but must ask about each time, since pictures may have been turned off.
func content(mediaType, version string, from io.ReadSeeker) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		if file, ok := from.(io.Closer); ok {
			defer file.Close()
		}
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Hour)) // A player reads no faster than it plays.
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("Cache-Control", "private, no-cache")
		w.Header().Set("ETag", `"`+version+`"`)
		http.ServeContent(w, r, "", time.Time{}, from)
	}}
}

func inMemory(mediaType string, value []byte) *huma.StreamResponse {
	return content(mediaType, fmt.Sprintf("%.8x", sha256.Sum256(value)), bytes.NewReader(value))
}

// Deletion says what has been deleted.
type Deletion struct {
	Events int64 `json:"events" doc:"How many have lost their pictures."`
}

func (s *service) deleteHidden(ctx context.Context, _ *struct{}) (*body[Deletion], error) {
	count, err := s.Store.DeletePictures(ctx, s.Sources.Hides)
	return &body[Deletion]{Deletion{count}}, err
}

func (s *service) picture(ctx context.Context, in *Identified) (*huma.StreamResponse, error) {
	if e, err := s.find(ctx, in.ID); err != nil {
		return nil, err
	} else if !e.Picture {
		return nil, errNoPicture
	}
	jpeg, err := s.Store.Picture(ctx, in.ID)
	if errors.Is(err, store.ErrAbsent) {
		err = errNoPicture
	}
	return inMemory("image/jpeg", jpeg), err
}

func isFile(uri string) bool { return filepath.IsAbs(uri) && !decode.IsCamera(uri) }

// playable returns an event whose path still leads to the video that was read, and not to whatever has taken its place.
func (s *service) playable(ctx context.Context, id string) (Event, error) {
	e, err := s.find(ctx, id)
	if err != nil {
		return e, err
	} else if !e.Playable {
		return e, errNoVideo
	}
	if info, err := os.Stat(e.URI); err != nil || !info.Mode().IsRegular() {
		return e, errGone
	}
	if run, err := decode.RunOf(e.URI); err != nil || run != e.Run {
		return e, errGone
	}
	return e, nil
}

func (s *service) file(ctx context.Context, in *Identified) (*huma.StreamResponse, error) {
	e, err := s.playable(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(e.URI)
	if err != nil {
		return nil, errGone
	}
	head := make([]byte, 512)
	n, _ := file.ReadAt(head, 0)
	mediaType := http.DetectContentType(head[:n])
	if !strings.HasPrefix(mediaType, "video/") { // A file may be a video and a web page at once.
		mediaType = "application/octet-stream"
	}
	return content(mediaType, e.Run, file), nil
}

type momentQuery struct {
	Identified
	Start float64 `query:"start" default:"-1" minimum:"-1" maximum:"1e9" doc:"Seconds of the run. By default, the event's."`
	End   float64 `query:"end" minimum:"0" maximum:"1e9"`
}

// moment is a stretch of a file.
type moment struct {
	path, run  string
	start, end float64
}

func (s *service) moment(ctx context.Context, in *momentQuery) (moment, error) {
	e, err := s.playable(ctx, in.ID)
	m := moment{e.URI, e.Run, e.Start, e.End}
	if in.Start >= 0 {
		m.start = events.Round(in.Start)
	}
	if in.End > 0 {
		m.end = events.Round(in.End)
	}
	if err == nil && m.end <= m.start {
		err = huma.Error422UnprocessableEntity("expected an end after the start")
	}
	return m, err
}

// Playback says how to play a moment. Its URLs start from the page's.
type Playback struct {
	URL        string  `json:"url" doc:"The file if browsers can play it, and else the clip."`
	Offset     float64 `json:"offset" doc:"The second of the run at which that video begins."`
	Clip       string  `json:"clip"`
	ClipOffset float64 `json:"clip_offset"`
}

func (s *service) playback(ctx context.Context, in *momentQuery) (*body[Playback], error) {
	m, err := s.moment(ctx, in)
	if err != nil {
		return nil, err
	}
	source, err := decode.Open(ctx, m.path, decode.Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	defer source.Close()
	event := prefix[1:] + "/events/" + url.PathEscape(in.ID)
	clip := fmt.Sprintf("%s/clip?start=%.3f&end=%.3f#t=0", event, m.start, min(m.end, m.start+maxClipSeconds))
	if source.SuitsBrowsers() {
		return &body[Playback]{Playback{fmt.Sprintf("%s/file#t=%.3f", event, m.start), 0, clip, m.start}}, nil
	}
	return &body[Playback]{Playback{clip, m.start, clip, m.start}}, nil
}
