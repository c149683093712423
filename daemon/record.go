package daemon

import (
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"situ/config"
	"situ/daemon/monitor"
	"situ/decode"
	"situ/events"
	"situ/events/ssr"
	"situ/features"
	"situ/features/extract"
	"situ/features/picture"
	"situ/features/xclip"
	"situ/internal/nn"
)

// analysis is a window with all that the models say of it alone.
type analysis struct {
	*features.Window
	decoded *decode.Window
	extra   []extract.Event
}

// analyse needs a slot of the gate.
func (r *run) analyse(decoded *decode.Window, reduced bool) (*analysis, error) {
	defer r.meter.Work(monitor.Features)()
	r.meter.Spent(monitor.Decode, decoded.Took-decoded.Waited)
	a, analyse := &analysis{decoded: decoded}, r.analyser.Skim
	var group errgroup.Group
	if !reduced {
		analyse = r.analyser.Analyse
		group.Go(func() (err error) { a.extra, err = r.Extra.Events(decoded); return err })
	}
	group.Go(func() (err error) { a.Window, err = analyse(decoded.Thin(features.Step)); return err })
	return a, group.Wait()
}

// record fills in what a run's records do not share.
func (e event) record(r events.Record) events.Record {
	r.ID = events.ID(r.Source, r.Run, r.Index)
	r.Start, r.End = events.Round(e.start), events.Round(e.end)
	if e.from != "" {
		r.Time, r.TimeSource = events.Time{Time: e.time.Truncate(time.Millisecond)}, e.from
	}
	r.Text, r.SSRs, r.Entities = e.account.Text, e.account.SSRs, e.account.Entities
	if e.analysis == nil {
		r.State, r.Reason = events.Gap, e.reason
		return r
	}
	if r.State = events.Active; len(r.SSRs) == 0 {
		r.State = events.Idle
	}
	switch {
	case e.analysis.Reduced:
		r.Quality = events.Reduced
	case e.analysis.Reused:
		r.Quality = events.Reused
	default:
		r.Quality = events.Full
	}
	return r
}

// vectors returns an event's embeddings. Each of the main job's stands for an equal part of the event.
func (e event) vectors(record events.Record) []events.Features {
	if e.analysis == nil {
		return nil
	}
	vectors := e.analysis.Vectors
	f := events.Features{
		Schema: events.FeaturesSchema, ID: record.ID, Rev: record.Rev, Source: record.Source,
		Model: record.Models["video"], Dim: xclip.Dim, Vectors: nn.Halves(slices.Concat(vectors...)),
	}
	edge := func(k int) float64 {
		return events.Round(record.Start + (record.End-record.Start)*float64(k)/float64(len(vectors)))
	}
	for k := range vectors {
		f.Spans = append(f.Spans, [2]float64{edge(k), edge(k + 1)})
	}
	all, shift := []events.Features{f}, record.Start-e.analysis.Start
	for _, extra := range e.analysis.extra {
		f.Model, f.Weights, f.Preprocessing, f.Dim, f.Vectors, f.Spans = extra.Model, extra.Weights, extra.Preprocessing, extra.Dim, extra.Vectors, nil
		for _, span := range extra.Spans {
			f.Spans = append(f.Spans, [2]float64{events.Round(span[0] + shift), events.Round(span[1] + shift)})
		}
		if len(f.Spans) > 0 {
			all = append(all, f)
		}
	}
	return all
}

func duration(seconds float64) time.Duration {
	return time.Duration(seconds*1000+0.5) * time.Millisecond
}

func zones(source config.Source) (all []ssr.Zone) {
	for _, zone := range source.Zones {
		z := ssr.Zone{Name: zone.Name}
		for _, corner := range zone.Corners {
			z.Corners = append(z.Corners, picture.Point{X: corner[0], Y: corner[1]})
		}
		all = append(all, z)
	}
	return all
}
