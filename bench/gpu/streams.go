//go:build cuda

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"situ/config"
	"situ/daemon"
	"situ/daemon/monitor"
	"situ/decode"
	"situ/events"
	"situ/events/relations"
	"situ/events/ssr"
	"situ/events/verbs"
	"situ/features/detr"
	"situ/features/picture"
	"situ/internal/nn"
)

// meter notes when each window is done.
type meter struct {
	mu    sync.Mutex
	times []time.Time
}

func (m *meter) tick() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.times = append(m.times, time.Now())
}

// realTime is the seconds of video for each second, over the middle half of the windows, when every source is at work.
func (m *meter) realTime() float64 {
	first, last := len(m.times)/4, len(m.times)*3/4
	return float64(last-first) * decode.WindowLength.Seconds() / m.times[last].Sub(m.times[first]).Seconds()
}

// each reads all the sources at once.
func (b *bench) each(ctx context.Context, read func(*decode.Source, *meter) error) (any, error) {
	var group errgroup.Group
	var m meter
	for range b.sources {
		group.Go(func() error {
			source, err := b.open(ctx, b.device)
			if err != nil {
				return err
			}
			defer source.Close()
			return read(source, &m)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return map[string]float64{"real_time": m.realTime()}, nil
}

func (b *bench) decodeOnly(ctx context.Context) (any, error) {
	return b.each(ctx, func(source *decode.Source, m *meter) error {
		for {
			w, err := source.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			w.Release()
			m.tick()
		}
	})
}

func (b *bench) features(ctx context.Context) (any, error) {
	models, err := b.models(ctx, b.device)
	if err != nil {
		return nil, err
	}
	return b.each(ctx, func(source *decode.Source, m *meter) error {
		for _, err := range models.Stream(source) {
			if err != nil {
				return err
			}
			m.tick()
		}
		return nil
	})
}

// observer times the job's records.
type observer struct {
	meter
	entities atomic.Int64
	log      *zap.Logger
}

func (o *observer) Begin(source string) func(float64) {
	o.log.Fatal("a source was taken for a file, and files take turns", zap.String("source", source))
	return nil
}

func (*observer) Alert(events.Alert) bool { return false }

func (o *observer) Failed(err error) { o.log.Error("a source failed", zap.Error(err)) }

func (o *observer) Record(r events.Record) error {
	o.entities.Add(int64(len(r.Entities)))
	o.tick()
	return nil
}

// job runs the main job, into an empty store. Its sources are streams of no stated length on loopback, which are all read at once, and shed nothing.
func (b *bench) job(ctx context.Context) (any, error) {
	one, err := recorded(b.detections)
	if err != nil {
		return nil, err
	}
	var poses, detections atomic.Int64
	j := daemon.Job{Config: config.Default(), Cards: b.device, Monitor: monitor.New(), Log: b.log}
	if j.Models, err = b.models(ctx, &tap{b.device, func(c call, results []nn.Result) {
		if c.graph.Name == "pose" {
			poses.Add(int64(len(results)))
		} else if strings.HasPrefix(c.graph.Name, "detr") {
			view, people := c.items[0][0].(picture.Views)[0], 0
			if view == detr.View(view.Frame) { // A close-up shows nobody new.
				people = 3
				detections.Add(1)
			}
			results[0] = crowd(one, people, view.Frame.Time)
		}
	}}); err != nil {
		return nil, err
	}
	vocabulary, err := verbs.Load("")
	if err != nil {
		return nil, err
	}
	if j.Lexicon, err = ssr.NewLexicon(vocabulary, j.Models.Phrases); err != nil {
		return nil, err
	}
	if j.Relations, err = relations.Load(j.Models.Text); err != nil {
		return nil, err
	}
	if j.Config.Data, err = os.MkdirTemp(b.work, "store"); err != nil {
		return nil, err
	}
	clip, err := os.ReadFile(b.clip)
	if err != nil {
		return nil, err
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(clip) }))
	defer server.Close()
	for i := range b.sources {
		j.Config.Sources = append(j.Config.Sources, config.Source{URI: fmt.Sprint(server.URL, "/", i, ".mp4")})
	}
	o := &observer{log: b.log}
	j.Observer = o
	if err := j.Run(ctx); err != nil {
		return nil, err
	}
	count := float64(len(o.times))
	return map[string]float64{
		"real_time": o.realTime(), "entities": float64(o.entities.Load()) / count,
		"poses": float64(poses.Load()) / count, "detections": float64(detections.Load()) / count,
	}, nil
}

// The layout of DETR's outputs.
const queries, classes, person, nothing = 100, 92, 1, 91

// recorded returns the real detector's outputs for its surest person in a frame of the sample clip.
func recorded(path string) (nn.Result, error) {
	const frame = 2
	var file struct{ Outputs map[string][]byte }
	data, err := os.ReadFile(path)
	if err = cmp.Or(err, json.Unmarshal(data, &file)); err != nil {
		return nil, err
	}
	logits := nn.FromHalves(file.Outputs["logits"])[frame*queries*classes:]
	boxes := nn.FromHalves(file.Outputs["boxes"])[frame*queries*4:]
	sureness := func(query int) float32 { return logits[query*classes+person] - logits[query*classes+nothing] }
	best := 0
	for query := range queries {
		if sureness(query) > sureness(best) {
			best = query
		}
	}
	return nn.Result{logits[best*classes:][:classes], boxes[best*4:][:4]}, nil
}

// crowd shows copies of that person, at half size, going to and fro as they do in the clip that bundle draws.
func crowd(one nn.Result, people int, at time.Duration) nn.Result {
	const leg, speed = 3 * time.Second, 0.04
	all := nn.Result{make([]float32, queries*classes), make([]float32, queries*4)}
	for query := range queries {
		if query >= people {
			all[0][query*classes+nothing] = 100
			continue
		}
		x := 0.12 + 0.26*float32(query) + speed*float32((at%(2*leg)-leg).Abs().Seconds())
		copy(all[0][query*classes:], one[0])
		copy(all[1][query*4:], []float32{x, one[1][1], one[1][2] / 2, one[1][3] / 2})
	}
	return all
}
