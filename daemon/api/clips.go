package api

import (
	"bytes"
	"context"
	"fmt"

	"github.com/danielgtaylor/huma/v2"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"situ/events"
	"situ/render"
)

const maxClipSeconds, keptClips = 30, 2

// cutter makes one at a time, since the cameras need the processor. It keeps the last few whole, for players that ask for ranges.
type cutter struct {
	turn *semaphore.Weighted
	kept *lru.Cache[moment, []byte]
}

func newCutter() *cutter {
	kept, _ := lru.New[moment, []byte](keptClips) // It fails only for no size.
	return &cutter{semaphore.NewWeighted(1), kept}
}

func (c *cutter) get(ctx context.Context, m moment) ([]byte, error) {
	if err := c.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.turn.Release(1)
	if video, ok := c.kept.Get(m); ok {
		return video, nil
	}
	var video bytes.Buffer
	if err := render.Clip(ctx, m.path, m.start, m.end, &video); err != nil {
		return nil, err
	}
	c.kept.Add(m, video.Bytes())
	return video.Bytes(), nil
}

func (s *service) clip(ctx context.Context, in *momentQuery) (*huma.StreamResponse, error) {
	m, err := s.moment(ctx, in)
	if err != nil {
		return nil, err
	} else if events.Round(m.end-m.start) > maxClipSeconds {
		return nil, huma.Error422UnprocessableEntity(fmt.Sprintf("a clip may be at most %d s long", maxClipSeconds))
	}
	video, err := s.cutter.get(ctx, m)
	if err != nil {
		return nil, huma.Error422UnprocessableEntity("cannot make that clip: " + err.Error())
	}
	return inMemory("video/mp4", video), nil
}
